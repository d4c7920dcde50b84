/* What passes over the control socket. A client sends lines of text:
 *
 *   watch          drain now, then send the snapshot of that drain and of every later one
 *   drain          drain now, during a watch
 *   status         describe the configuration and the coverage, in JSON
 *   registers      the same, with each CPU's hardware counters; root only
 *   pause [TIME]   hand the hardware counters back; root only
 *   resume         take them again; root only
 *
 * The agent sends messages, each after a header. Both ends must be of one version. */
#pragma once

#include "snapshot/encoding.h"

constexpr int CONTROL_LINE_SIZE = 128;

enum control_verb {
    CONTROL_WATCH,
    CONTROL_DRAIN,
    CONTROL_STATUS,
    CONTROL_REGISTERS,
    CONTROL_PAUSE,
    CONTROL_RESUME,
};

struct control_request {
    enum control_verb verb;
    bool needs_root;
    uint64_t duration_ns; /* of a pause; 0 for no end */
};

int control_parse_request(struct control_request *request, const char *line, struct error *error);

enum message_kind {
    MESSAGE_ANSWER,
    MESSAGE_REFUSAL,
    MESSAGE_SNAPSHOT,
    MESSAGE_REQUESTED_SNAPSHOT,
    MESSAGE_FELL_BEHIND, /* the watch has ended, since snapshots had to be dropped */
};

struct message_header {
    char version[16];
    uint64_t kind;
    uint64_t size; /* of what follows */
};

void message_add_text(struct bytes *out, enum message_kind kind, const char *text);
void message_add_snapshot(struct bytes *out, enum message_kind kind,
                          struct snapshot_encoder *encoder, const struct snapshot *snapshot);
