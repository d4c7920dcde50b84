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
        memcpy(snapshot_extend(out, size), data, size);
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

#define IS_TERMINATED(text) (memchr(text, '\0', sizeof(text)) != NULL)

static bool is_sound(const struct snapshot *snapshot)
{
    bool sound = snapshot->columns.count >= COLUMN_FIRST_EVENT &&
                 snapshot->columns.count <= COLUMN_LIMIT &&
                 snapshot->counts.count == snapshot->rows.count * snapshot->columns.count &&
                 snapshot->strings.count && !snapshot->strings.items[snapshot->strings.count - 1];

    for (size_t i = 0; sound && i < snapshot->columns.count; i++)
        sound = IS_TERMINATED(snapshot->columns.items[i].name) &&
                IS_TERMINATED(snapshot->columns.items[i].help);
    for (size_t i = 0; sound && i < snapshot->events.count; i++) {
        const struct snapshot_event *event = &snapshot->events.items[i];

        sound = IS_TERMINATED(event->name) && IS_TERMINATED(event->spec) &&
                IS_TERMINATED(event->pmu) && event->column >= NO_COLUMN &&
                event->column < (int32_t)snapshot->columns.count;
    }
    for (size_t i = 0; sound && i < snapshot->cpus.count; i++) {
        const struct snapshot_cpu *cpu = &snapshot->cpus.items[i];

        sound = cpu->id < CPU_LIMIT && IS_TERMINATED(cpu->description.model) &&
                IS_TERMINATED(cpu->description.core_type);
    }
    for (size_t i = 0; sound && i < snapshot->uncore.count; i++)
        sound = snapshot->uncore.items[i].event < snapshot->events.count &&
                IS_TERMINATED(snapshot->uncore.items[i].pmu);
    for (size_t i = 0; sound && i < snapshot->rows.count; i++) {
        const struct snapshot_row *row = &snapshot->rows.items[i];

        sound = row->cpu < CPU_LIMIT && row->cgroup < snapshot->strings.count &&
                strnlen(snapshot_cgroup(snapshot, row), CGROUP_NAME_SIZE) < CGROUP_NAME_SIZE &&
                IS_TERMINATED(row->thread_name) && IS_TERMINATED(row->process_name);
    }
    return sound;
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
    return !reader.failed && !reader.left && is_sound(snapshot) ? 0 : -EPROTO;
}
