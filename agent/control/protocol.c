#include "control/protocol.h"

#include <errno.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/options.h"

int control_parse_request(struct control_request *request, const char *line, struct error *error)
{
    static const char *const verbs[] = {"watch", "drain", "status", "registers", "pause", "resume"};
    char word[16] = "";
    int end = 0;

    sscanf(line, " %15[a-zA-Z] %n", word, &end);

    int verb = option_choose(verbs, ARRAY_SIZE(verbs), word, error);

    if (verb < 0)
        return verb;
    *request = (struct control_request){(enum control_verb)verb, verb >= CONTROL_REGISTERS, 0};
    if (!line[end])
        return 0;
    if (verb != CONTROL_PAUSE)
        return error_set(error, EINVAL, "%s takes no argument", verbs[verb]);
    return option_period(&request->duration_ns, line + end, error);
}

static void add_header(struct bytes *out, enum message_kind kind, size_t size)
{
    bytes_add(out, &(struct message_header){PMU_VERSION, kind, size},
              sizeof(struct message_header));
}

void message_add_text(struct bytes *out, enum message_kind kind, const char *text)
{
    add_header(out, kind, strlen(text));
    bytes_add(out, text, strlen(text));
}

void message_add_snapshot(struct bytes *out, enum message_kind kind,
                          struct snapshot_encoder *encoder, const struct snapshot *snapshot)
{
    add_header(out, kind, 0);

    size_t start = out->count;

    snapshot_encode(encoder, snapshot, out);

    uint64_t size = out->count - start;

    memcpy(out->items + start - sizeof(struct message_header) +
               offsetof(struct message_header, size),
           &size, sizeof(size));
}
