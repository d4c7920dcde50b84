/* What the agent sends: any body is refused, or is a snapshot that is safe to read and that
 * encodes to the same bytes.
 *
 * Random bytes would seldom get past the first count, so an input is a list of edits to a sound
 * message. An edit can fill the whole of a text, which takes its terminator away. */
#include <assert.h>
#include <errno.h>
#include <string.h>
#include <sys/param.h>

#include "base/cleanup.h"
#include "control/protocol.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

struct edit {
    uint16_t offset;
    uint8_t value;
    uint8_t length_code; /* see apply */
};

static void encode_sample(struct bytes *message)
{
    CLEANUP(snapshot_destroy) struct snapshot sample;
    char long_path[CGROUP_NAME_SIZE] = "";

    memset(long_path, '/', sizeof(long_path) - 1);
    snapshot_init(&sample);
    *snapshot_extend(&sample.events, 1) = (struct snapshot_event){.column = NO_COLUMN};
    *snapshot_extend(&sample.cpus, 1) = (struct snapshot_cpu){.active = true};
    *snapshot_extend(&sample.uncore, 1) = (struct snapshot_uncore){.pmu = "power"};
    *snapshot_extend(&sample.departed, 1) = 7;
    for (int i = 0; i < 2; i++)
        snapshot_add_row(
            &sample,
            &(struct snapshot_row){.cgroup = snapshot_add_string(&sample, i ? "/a" : long_path)},
            (const uint64_t[COLUMN_FIRST_EVENT]){1, 2, 3});
    message_add_snapshot(message, MESSAGE_SNAPSHOT, &sample);
}

/* Half of the codes change one byte, and the last moves the end of the body. */
static void apply(const struct edit *edit, struct bytes *body)
{
    size_t offset = edit->offset % body->capacity;
    size_t length = edit->length_code < 128 ? 1 : (edit->length_code - 127U) * 4;

    if (edit->length_code == UINT8_MAX)
        body->count = offset;
    else
        memset(body->items + offset, edit->value, MIN(length, body->capacity - offset));
}

#define FITS(text) (strnlen(text, sizeof(text)) < sizeof(text))

static void check_rows(const struct snapshot *snapshot)
{
    for (size_t i = 0; i < snapshot->rows.count; i++) {
        const struct snapshot_row *row = &snapshot->rows.items[i];

        assert(row->cpu < CPU_LIMIT && FITS(row->thread_name) && FITS(row->process_name));
        assert(row->cgroup + strlen(snapshot_cgroup(snapshot, row)) < snapshot->strings.count);
        assert(strlen(snapshot_cgroup(snapshot, row)) < CGROUP_NAME_SIZE);
        assert((i + 1) * snapshot->columns.count <= snapshot->counts.count);
    }
}

static void check_descriptions(const struct snapshot *snapshot)
{
    assert(snapshot->columns.count >= COLUMN_FIRST_EVENT);
    assert(snapshot->columns.count <= COLUMN_LIMIT);
    for (size_t i = 0; i < snapshot->columns.count; i++)
        assert(FITS(snapshot->columns.items[i].name) && FITS(snapshot->columns.items[i].help));
    for (size_t i = 0; i < snapshot->events.count; i++) {
        const struct snapshot_event *event = &snapshot->events.items[i];

        assert(FITS(event->name) && FITS(event->spec) && FITS(event->pmu));
        assert(event->column == NO_COLUMN || (size_t)event->column < snapshot->columns.count);
    }
    for (size_t i = 0; i < snapshot->cpus.count; i++) {
        const struct snapshot_cpu *cpu = &snapshot->cpus.items[i];

        assert(cpu->id < CPU_LIMIT);
        assert(FITS(cpu->description.model) && FITS(cpu->description.core_type));
    }
    for (size_t i = 0; i < snapshot->uncore.count; i++)
        assert(snapshot->uncore.items[i].event < snapshot->events.count &&
               FITS(snapshot->uncore.items[i].pmu));
}

static void check_encodes_to(const struct snapshot *snapshot, const char *body, size_t size)
{
    struct bytes again = {0};

    message_add_snapshot(&again, MESSAGE_SNAPSHOT, snapshot);
    assert(again.count == sizeof(struct message_header) + size);
    assert(memcmp(again.items + sizeof(struct message_header), body, size) == 0);
    free(again.items);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct bytes sample;
    CLEANUP(snapshot_destroy) struct snapshot snapshot = {0};
    struct edit edit;

    if (!sample.count)
        encode_sample(&sample);

    size_t sound_size = sample.count - sizeof(struct message_header);
    struct bytes body = {.count = sound_size, .capacity = sound_size + 64};

    body.items = memory_new(body.capacity, 1);
    memcpy(body.items, sample.items + sizeof(struct message_header), sound_size);
    for (size_t at = 0; at + sizeof(edit) <= size; at += sizeof(edit)) {
        memcpy(&edit, data + at, sizeof(edit));
        apply(&edit, &body);
    }

    /* Of just this size, so that ASan sees a read past its end. */
    CLEANUP(freep) char *exact = memcpy(memory_new(body.count, 1), body.items, body.count);
    int result = message_read_snapshot(&snapshot, exact, body.count);

    free(body.items);
    assert(result == 0 || (result == -EPROTO && size >= sizeof(edit)));
    if (result == 0) {
        check_descriptions(&snapshot);
        check_rows(&snapshot);
        check_encodes_to(&snapshot, exact, body.count);
    }
    return 0;
}
