#include "account/estimates.h"

#include <math.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/hash.h"

/* A drain's own samples soon outweigh the earlier ones, which serve a task that it missed. */
#define RATE_FADING_NS (500 * NS_PER_MS)
#define RATE_KEPT_NS (10 * NS_PER_SECOND)

constexpr unsigned RATE_LIMIT = 32768;
/* Of predictions. A larger count came from a burst that no sample saw, and is nobody's known. */
constexpr double MOST_SCALING = 2;

enum kinship {
    OF_THREAD,
    OF_PROCESS,
    OF_NAME,
    KINSHIPS
};

struct rate_key {
    uint64_t subject;
    uint32_t pid;
    uint32_t open_events; /* some kinds of core lack an event */
    uint64_t kinship;
    union task_name process_name;
};

static_assert(sizeof(struct rate_key) == 40, "it is hashed, so it has no padding");

struct rate {
    struct rate_key key;
    uint64_t updated_ns;
    UT_hash_handle hh;
    double sampled_ns, counts[];
};

struct unsampled_part {
    struct watched_cpu *cpu;
    size_t row;
    double ns;
    uint64_t cgroup_id;
    union task_name process_name;
    const struct rate *rate; /* NULL if no sample speaks for it */
};

static uint64_t *events_of(const struct snapshot *snapshot, size_t row)
{
    return &snapshot->counts.items[row * snapshot->columns.count + COLUMN_FIRST_EVENT];
}

/* An idle task has no kin, and goes by its CPU. */
static struct rate_key key_of(const struct snapshot *snapshot, const struct unsampled_part *part,
                              enum kinship kinship)
{
    const struct snapshot_row *row = &snapshot->rows.items[part->row];
    const uint64_t subjects[] = {row->thread, row->process_started_ns, part->cgroup_id};

    if (row->flags & ROW_IDLE)
        return (struct rate_key){.subject = row->cpu, .kinship = KINSHIPS};
    return (struct rate_key){subjects[kinship], kinship == OF_PROCESS ? row->pid : 0,
                             part->cpu->counters.open, kinship, part->process_name};
}

static struct rate *find_rate(const struct estimates *estimates, const struct rate_key *key)
{
    struct rate *rate;

    /* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): it hashes by the byte */
    HASH_FIND(hh, estimates->rates, key, sizeof(*key), rate);
    return rate;
}

static void learn(struct estimates *estimates, const struct snapshot *snapshot,
                  const struct unsampled_part *part, enum kinship kinship, uint64_t sampled_ns)
{
    struct rate_key key = key_of(snapshot, part, kinship);
    struct rate *rate = find_rate(estimates, &key);
    uint32_t events = part->cpu->counters.plan->count;

    if (rate)
        HASH_DEL(estimates->rates, rate);
    else
        rate = memory_new(1, sizeof(*rate) + events * sizeof(*rate->counts));

    double kept = exp(-(double)(snapshot->time_ns - rate->updated_ns) / RATE_FADING_NS);

    rate->key = key;
    rate->updated_ns = snapshot->time_ns;
    rate->sampled_ns = kept * rate->sampled_ns + (double)sampled_ns;
    for (uint32_t event = 0; event < events; event++)
        rate->counts[event] =
            kept * rate->counts[event] + (double)events_of(snapshot, part->row)[event];
    HASH_ADD(hh, estimates->rates, key, sizeof(key), rate);
}

void estimates_note_row(struct estimates *estimates, const struct snapshot *snapshot,
                        struct watched_cpu *cpu, const struct task_record *record)
{
    size_t row = snapshot->rows.count - 1;
    /* An idle row lacks what was reported while its CPU slept, which a sample may have. */
    uint64_t cpu_ns =
        MAX(snapshot_counts(snapshot, row)[COLUMN_CPU_TIME], record->charged.of[LIFE_CPU_NS]);
    struct unsampled_part *part = vector_extend(&estimates->parts, 1);

    *part = (struct unsampled_part){cpu,
                                    row,
                                    (double)(cpu_ns - MIN(cpu_ns, record->sampled_ns)),
                                    record->key.cgroup_id,
                                    record->key.process_name,
                                    nullptr};
    if (!record->sampled_ns || snapshot->rows.items[row].flags & ROW_UNKNOWN)
        return;
    for (enum kinship kinship = 0; kinship < KINSHIPS; kinship++)
        learn(estimates, snapshot, part, kinship, record->sampled_ns);
}

static void choose_rate(const struct estimates *estimates, struct snapshot *snapshot,
                        struct unsampled_part *part)
{
    struct snapshot_row *row = &snapshot->rows.items[part->row];

    for (enum kinship kinship = 0; kinship < KINSHIPS && !(row->flags & ROW_UNKNOWN); kinship++) {
        struct rate_key key = key_of(snapshot, part, kinship);

        if (!(part->rate = find_rate(estimates, &key)))
            continue;
        if (kinship == OF_PROCESS && !row->guessed)
            row->flags |= ROW_PROCESS_SAMPLED;
        if (kinship != OF_THREAD)
            row->guessed = part->cpu->counters.open;
        return;
    }
    if (!(row->flags & ROW_UNKNOWN))
        row->unmeasured = UINT32_MAX;
    if (!(row->flags & ROW_IDLE))
        part->cpu->unexplained_ns += (uint64_t)part->ns;
}

static double predict(const struct unsampled_part *part, uint32_t event)
{
    return part->rate ? part->ns * part->rate->counts[event] / part->rate->sampled_ns : 0;
}

/* The parts are all of one CPU. */
static void share_event(struct snapshot *snapshot, const struct unsampled_part *first,
                        const struct unsampled_part *end, uint32_t event)
{
    struct watched_cpu *cpu = first->cpu;
    double counted = (double)cpu->unsampled[event], predicted = 0, busy = 0, busy_ns = 0;

    for (const struct unsampled_part *part = first; part < end; part++) {
        predicted += predict(part, event);
        if (part->rate && !(snapshot->rows.items[part->row].flags & ROW_IDLE)) {
            busy += predict(part, event);
            busy_ns += part->ns;
        }
    }
    /* Tasks with no rate are taken to be like the others, so that their part goes to (unknown). */
    if (busy_ns > 0)
        predicted += busy * (double)cpu->unexplained_ns / busy_ns;

    bool is_explained = counted <= MOST_SCALING * predicted;
    double scaling = is_explained && predicted > 0 ? counted / predicted : 1, owed = 0;

    for (const struct unsampled_part *part = first; part < end; part++) {
        struct snapshot_row *row = &snapshot->rows.items[part->row];
        uint64_t *count = &events_of(snapshot, part->row)[event];

        /* What rounding leaves over is carried on, so that small rows get their due. */
        owed += scaling * predict(part, event);

        uint64_t share = MIN((uint64_t)fmax(floor(owed + 0.5), 0), cpu->unsampled[event]);

        owed -= (double)share;
        cpu->unsampled[event] -= share;
        *count += share;
        row->unmeasured |= (uint32_t)!is_explained << event;
        row->unmeasured &= ~((uint32_t)(*count > 0) << event);
    }
}

static int compare_cpus(const void *left, const void *right)
{
    const struct unsampled_part *a = left, *b = right;

    return (a->cpu > b->cpu) - (a->cpu < b->cpu);
}

static void forget_old_rates(struct estimates *estimates, uint64_t now_ns)
{
    for (struct rate *oldest; (oldest = estimates->rates);) {
        /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it does not know that this is the head */
        if (now_ns - oldest->updated_ns < RATE_KEPT_NS && HASH_COUNT(oldest) <= RATE_LIMIT)
            break;
        HASH_DEL(estimates->rates, oldest);
        free(oldest);
    }
}

void estimates_share_out(struct estimates *estimates, struct snapshot *snapshot)
{
    struct unsampled_part *parts = estimates->parts.items;
    size_t count = estimates->parts.count;

    if (count)
        qsort(parts, count, sizeof(*parts), compare_cpus);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && parts[end].cpu == parts[first].cpu)
            choose_rate(estimates, snapshot, &parts[end++]);
        mask_for_each (event, parts[first].cpu->counters.open)
            share_event(snapshot, parts + first, parts + end, event);
    }
    vector_empty(&estimates->parts);
    forget_old_rates(estimates, snapshot->time_ns);
}

void estimates_destroy(struct estimates *estimates)
{
    hash_destroy(estimates->rates, free);
    free(estimates->parts.items);
    *estimates = (struct estimates){};
}
