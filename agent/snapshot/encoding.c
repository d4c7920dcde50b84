#include "snapshot/encoding.h"

#include <errno.h>
#include <string.h>

#include "base/cleanup.h"
#include "snapshot/section.h"

static const char magic[] = {'P', 'M', 'U', 'S'};
constexpr uint64_t VERSION = 1;

/* Reasons go by name, so that new ones can come anywhere in their list. */
struct named_loss {
    char reason[32];
    uint64_t count, ns;
};

/* clang-format off */
/* Fields are only ever added at the end of a list. */
#define F(member) WIRE_FIELD(struct snapshot, member)
static const struct wire_field time_fields[] = {
    F(time_ns), F(span_ns), F(wall_ns), F(overhead_ns), {}};
#undef F
#define F(member) WIRE_FIELD(struct snapshot_column, member)
static const struct wire_field column_fields[] = {F(name), F(help), F(scale), F(core_type), {}};
static const struct wire_field column_state_fields[] = {F(available), F(silent), {}};
#undef F
#define F(member) WIRE_FIELD(struct snapshot_event, member)
static const struct wire_field event_fields[] = {F(name), F(spec), F(pmu), F(column), F(gauge), {}};
static const struct wire_field event_state_fields[] = {F(up), F(enabled_ns), F(running_ns), {}};
#undef F
#define F(member) WIRE_FIELD(struct snapshot_cpu, member)
static const struct wire_field cpu_fields[] = {
    F(id), F(description.model), F(description.core_type), F(description.socket),
    F(description.core), {}};
static const struct wire_field cpu_state_fields[] = {
    F(active), F(overflow_accounting), F(columns), F(incomplete), F(overflows), F(sampling), {}};
#undef F
#define F(member) WIRE_FIELD(struct snapshot_uncore, member)
static const struct wire_field uncore_fields[] = {F(event), F(socket), F(pmu), F(value), {}};
#undef F
#define F(member) WIRE_FIELD(struct snapshot_row, member)
static const struct wire_field row_fields[] = {
    F(thread), F(thread_started_ns), F(process_started_ns), F(opened_ns), F(slot), F(flags),
    F(unmeasured), F(cpu), F(pid), F(tid), F(uid), F(cgroup), F(thread_name), F(process_name),
    F(guessed), {}};
#undef F
#define F(member) WIRE_FIELD(struct named_loss, member)
static const struct wire_field loss_fields[] = {F(reason), F(count), F(ns), {}};
#undef F
#define ONE_NUMBER(type) ((const struct wire_field[]){{0, sizeof(type), WIRE_NUMBER}, {}})

/* Each has its type, its vector and its fields. A type is never given another meaning. */
#define DESCRIPTIONS(X) \
    X(1, columns, column_fields) X(2, events, event_fields) X(3, cpus, cpu_fields)
#define STATES(X) \
    X(4, columns, column_state_fields) X(5, events, event_state_fields) X(6, cpus, cpu_state_fields)
#define FINDINGS(X) \
    X(7, uncore, uncore_fields) X(8, rows, row_fields) X(9, counts, ONE_NUMBER(uint64_t)) \
    X(10, departed, ONE_NUMBER(uint32_t)) X(11, strings, ONE_NUMBER(char))
/* clang-format on */

enum {
    LAST_DESCRIPTION = 3,
    SECTION_TIMES = 12,
    SECTION_LOSSES,
    SECTION_UNWATCHED,
};

#define WRITE(type, vector, fields)                                                                \
    section_write(out, type, fields, snapshot->vector.items, snapshot->vector.count,               \
                  sizeof(*snapshot->vector.items));

static void write_descriptions(struct bytes *out, const struct snapshot *snapshot)
{
    DESCRIPTIONS(WRITE)
}

static void write_losses(struct bytes *out, const struct snapshot *snapshot)
{
    struct named_loss losses[LOSS_REASON_COUNT];
    size_t count = 0;

    for (size_t reason = 0; reason < LOSS_REASON_COUNT; reason++) {
        losses[count] = (struct named_loss){"", snapshot->lost[reason], snapshot->lost_ns[reason]};
        text_copy(losses[count].reason, sizeof(losses->reason), loss_reason_names[reason]);
        count += snapshot->lost[reason] || snapshot->lost_ns[reason];
    }
    section_write(out, SECTION_LOSSES, loss_fields, losses, count, sizeof(*losses));
}

static void write_unwatched(struct bytes *out, const struct snapshot *snapshot)
{
    uint32_t ids[CPU_LIMIT];
    size_t count = 0;

    cpu_list_for_each (id, &snapshot->unwatched)
        ids[count++] = id;
    if (count)
        section_write(out, SECTION_UNWATCHED, ONE_NUMBER(uint32_t), ids, count, sizeof(*ids));
}

void snapshot_encode(struct snapshot_encoder *encoder, const struct snapshot *snapshot,
                     struct bytes *out)
{
    struct bytes now = {}, *before = &encoder->descriptions;

    write_descriptions(&now, snapshot);

    bool is_keyframe =
        now.count != before->count || memcmp(now.items, before->items, now.count) != 0;

    free(before->items);
    *before = now;
    bytes_add(out, magic, sizeof(magic));
    wire_write_number(out, VERSION);
    wire_write_number(out, is_keyframe);
    if (is_keyframe)
        bytes_add(out, now.items, now.count);
    STATES(WRITE)
    FINDINGS(WRITE)
    section_write(out, SECTION_TIMES, time_fields, snapshot, 1, sizeof(*snapshot));
    write_losses(out, snapshot);
    write_unwatched(out, snapshot);
}

void snapshot_encoder_reset(struct snapshot_encoder *encoder)
{
    free(encoder->descriptions.items);
    *encoder = (struct snapshot_encoder){};
}

static bool read_losses(struct section *section, struct snapshot *snapshot)
{
    CLEANUP(freep) struct named_loss *losses = memory_new(section->count, sizeof(*losses));
    bool whole = section_read(section, loss_fields, losses, sizeof(*losses));

    for (const struct named_loss *loss = losses; loss < losses + section->count; loss++) {
        for (size_t reason = 0; reason < LOSS_REASON_COUNT; reason++) {
            if (strcmp(loss->reason, loss_reason_names[reason]) == 0) {
                snapshot->lost[reason] = loss->count;
                snapshot->lost_ns[reason] = loss->ns;
            }
        }
    }
    return whole;
}

static bool read_unwatched(struct section *section, struct snapshot *snapshot)
{
    CLEANUP(freep) uint32_t *ids = memory_new(section->count, sizeof(*ids));
    bool sound = section_read(section, ONE_NUMBER(uint32_t), ids, sizeof(*ids));

    for (size_t i = 0; i < section->count && (sound &= ids[i] < CPU_LIMIT); i++)
        cpu_list_add(&snapshot->unwatched, ids[i]);
    return sound;
}

#define READ_INTO(vector, fields)                                                                  \
    section_read(section, fields, snapshot->vector.items, sizeof(*snapshot->vector.items))
#define READ_STATE(type, vector, fields)                                                           \
    case type:                                                                                     \
        return section->count == snapshot->vector.count && READ_INTO(vector, fields);
#define READ_ANEW(type, vector, fields)                                                            \
    case type:                                                                                     \
        if (!section_match(section, fields))                                                       \
            return false;                                                                          \
        snapshot->vector.count = 0;                                                                \
        if (section->count)                                                                        \
            memset(vector_extend(&snapshot->vector, section->count), 0,                            \
                   section->count * sizeof(*snapshot->vector.items));                              \
        return READ_INTO(vector, fields);

static bool read_section(struct section *section, struct snapshot *snapshot)
{
    /* A description takes far more memory than bytes, so a false count must not be believed. */
    if (section->type <= LAST_DESCRIPTION && section->count > CPU_LIMIT)
        return false;
    switch (section->type) {
        DESCRIPTIONS(READ_ANEW)
        STATES(READ_STATE)
        FINDINGS(READ_ANEW)
    case SECTION_TIMES:
        return section->count == 1 && section_read(section, time_fields, snapshot, 0);
    case SECTION_LOSSES:
        return read_losses(section, snapshot);
    case SECTION_UNWATCHED:
        return read_unwatched(section, snapshot);
    default:
        return true;
    }
}

int snapshot_decode(struct snapshot *snapshot, const char *bytes, size_t size)
{
    if (size < sizeof(magic) || memcmp(bytes, magic, sizeof(magic)) != 0)
        return -EPROTO;

    struct wire_reader reader = {(const uint8_t *)bytes + sizeof(magic),
                                 .end = (const uint8_t *)bytes + size};

    if (wire_read_number(&reader) > VERSION)
        return -EPROTONOSUPPORT;

    size_t cpus = snapshot->cpus.count;

    snapshot_reset(snapshot);
    snapshot->unwatched = (struct cpu_list){};
    if (wire_read_number(&reader))
        snapshot->columns.count = snapshot->events.count = 0;
    else
        snapshot->cpus.count = cpus;
    while (reader.at < reader.end) {
        struct section section = section_open(&reader);

        if (reader.failed || !read_section(&section, snapshot))
            return -EPROTO;
    }
    return !reader.failed && snapshot_is_sound(snapshot) ? 0 : -EPROTO;
}
