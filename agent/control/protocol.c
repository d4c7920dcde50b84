#include "control/protocol.h"

#include <errno.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/options.h"

/* The arrays of a snapshot, in the order in which they are sent after its plain fields. */
#define SNAPSHOT_ARRAYS(X)                                                                         \
    X(columns) X(events) X(cpus) X(uncore) X(rows) X(counts) X(departed) X(strings)
#define PLAIN_SIZE offsetof(struct snapshot, columns)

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

static void add(struct bytes *out, const void *data, size_t size)
{
    if (size)
        memcpy(vector_extend(out, size), data, size);
}

static void add_header(struct bytes *out, enum message_kind kind, size_t size)
{
    add(out, &(struct message_header){PMU_VERSION, kind, size}, sizeof(struct message_header));
}

void message_add_text(struct bytes *out, enum message_kind kind, const char *text)
{
    add_header(out, kind, strlen(text));
    add(out, text, strlen(text));
}

void message_add_snapshot(struct bytes *out, enum message_kind kind,
                          const struct snapshot *snapshot)
{
#define BYTES_OF(array) (snapshot->array.count * sizeof(*snapshot->array.items))
#define MEASURE(array) size += sizeof(size_t) + BYTES_OF(array);
#define ADD(array)                                                                                 \
    add(out, &snapshot->array.count, sizeof(size_t));                                              \
    add(out, snapshot->array.items, BYTES_OF(array));

    size_t size = PLAIN_SIZE;

    SNAPSHOT_ARRAYS(MEASURE)
    add_header(out, kind, size);
    add(out, snapshot, PLAIN_SIZE);
    SNAPSHOT_ARRAYS(ADD)
}

struct reader {
    const char *at;
    size_t left;
    bool failed;
};

static void take(struct reader *reader, void *data, size_t size)
{
    reader->failed |= size > reader->left;
    if (reader->failed || !size)
        return;
    memcpy(data, reader->at, size);
    reader->at += size;
    reader->left -= size;
}

static size_t take_count(struct reader *reader, size_t item_size)
{
    size_t count = 0;

    take(reader, &count, sizeof(count));
    reader->failed |= count > reader->left / item_size;
    return reader->failed ? 0 : count;
}

int message_read_snapshot(struct snapshot *snapshot, const char *body, size_t size)
{
#define TAKE(array)                                                                                \
    snapshot->array.count = take_count(&reader, sizeof(*snapshot->array.items));                   \
    snapshot->array.items = memory_grow(snapshot->array.items, &snapshot->array.capacity,          \
                                        snapshot->array.count, sizeof(*snapshot->array.items));    \
    take(&reader, snapshot->array.items, BYTES_OF(array));

    struct reader reader = {body, size, false};

    take(&reader, snapshot, PLAIN_SIZE);
    SNAPSHOT_ARRAYS(TAKE)
    return !reader.failed && !reader.left && snapshot_is_sound(snapshot) ? 0 : -EPROTO;
}
