/* Owns a ledger, and feeds it with snapshots, from an agent or from counters of our own. */
#pragma once

#include "top/ledger.h"
#include "top/settings.h"

struct source {
    struct ledger *ledger;
    uint64_t delay_ns;
    bool discarding; /* keeps up with the snapshots, and leaves the ledger alone */

    const struct own_counters *counters;
    int counters_fd;
    const char *agent; /* the path of its socket; NULL if we count */
    int agent_fd;
    struct snapshot received;
    const struct snapshot *latest;
    uint64_t due_ns;   /* the end of the open frame */
    uint64_t asked_ns; /* when the agent was asked to drain; 0 once it has */
    uint64_t lost_ns;  /* since when the agent has been gone, or 0 */
};

enum source_event {
    SOURCE_NOTHING,
    SOURCE_FRAME,   /* the ledger has turned */
    SOURCE_CHANGED, /* the agent counts other events now, so the ledger has started afresh */
    SOURCE_LOST,    /* the agent has gone, and is being waited for */
};

/* Borrows the settings. The first frame starts now. Close it even if this fails. */
int source_open(struct source *source, const struct top_settings *settings, struct error *error);
void source_close(struct source *source);

/* Waits until there is something to do and does it, or until `other_fd` is readable or a signal
 * comes. Returns an enum source_event. `other_fd` may be -1. */
int source_step(struct source *source, int other_fd, struct error *error);

/* Drops the open frame, and starts one with the latest snapshot's end. */
void source_restart(struct source *source);

/* In place of source_step, once that has given -EPIPE and for as long as `lost_ns` is set: the
 * agent may be restarting, or have dropped a client that was suspended. Gives up after ten seconds.
 */
int source_reconnect(struct source *source, int other_fd, struct error *error);

/* Only for counters of our own: drains now, and leaves the frame open. */
void source_drain(struct source *source);
