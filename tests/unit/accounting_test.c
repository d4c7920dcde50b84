/* The agent's half of the accounting, against a model of CPUs and tasks that stands in for the
 * kernel's. Tasks run, wait, migrate and exit at random, also between the flushes of one drain.
 * CPUs come and go, and the switch program is now and then skipped. */
#include "account/flush.h"
#include "account/overview.h"
#include "account/rows.h"
#include "base/cleanup.h"
#include "base/clock.h"
#include "export/totals.h"
#include "support.h"

constexpr int CPUS = 4;
constexpr int LIVE_TASKS = 8;
constexpr int TASK_LIMIT = 4096;
constexpr int RECORD_LIMIT = 2048;
constexpr int NO_CPU = -1;

struct task {
    uint32_t id;
    struct life life, reported;
    uint64_t waiting_ns; /* so far; the kernel adds it to `life` when the task next runs */
    int queue;           /* the CPU that it waits for */
    bool has_run;
};

static struct model {
    unsigned seed;
    bool is_quiet;
    struct task tasks[TASK_LIMIT], *live[LIVE_TASKS];
    uint32_t task_count;
    bool online[CPUS];
    struct cpu_record cpu_records[CPUS];
    struct task_record records[RECORD_LIMIT], waiters[LIVE_TASKS];
    bool in_use[RECORD_LIMIT];
} model;

static bool one_in(int odds)
{
    return rand_r(&model.seed) % odds == 0;
}

static struct task *new_task(void)
{
    struct task *task = &model.tasks[++model.task_count];

    assert_in_range(model.task_count, 1, TASK_LIMIT - 1);
    *task = (struct task){.id = model.task_count, .queue = NO_CPU};
    return task;
}

/* Every task has our own thread id, which the agent then finds alive. */
static struct task_record describe(const struct task *task)
{
    return (struct task_record){
        .pid = task->id,
        .tid = (uint32_t)getpid(),
        .opened_ns = clock_now_ns(),
        .key = {.task = task->id, .cgroup_id = CGROUP_ROOT_ID, .process_name = {"task"}},
        .first = task->life,
        .last = task->life,
    };
}

static struct task_record *open_record(int cpu, const struct task *task)
{
    uint32_t index = CPUS * FIXED_PER_CPU;

    while (model.in_use[index])
        assert_in_range(++index, 0, RECORD_LIMIT - 1);
    model.in_use[index] = true;
    model.records[index] = describe(task);
    model.records[index].previous = model.cpu_records[cpu].open.newest;
    model.cpu_records[cpu].open.newest = index;
    model.cpu_records[cpu].stints++;
    return &model.records[index];
}

/* Returns its record, or NULL for a stint that nobody saw. */
static struct task_record *run_stint(int cpu, struct task *task, bool is_seen)
{
    struct task_record *record = is_seen ? open_record(cpu, task) : nullptr;
    struct life rise = {{[LIFE_CPU_NS] = 1 + (uint64_t)rand_r(&model.seed) % 1000,
                         [LIFE_WAIT_NS] = task->waiting_ns,
                         [LIFE_SWITCHES] = 1,
                         [LIFE_FAULTS] = (uint64_t)rand_r(&model.seed) % 10}};

    for (int count = 0; count < LIFE_COUNTS; count++)
        task->life.of[count] += rise.of[count];
    task->waiting_ns = 0;
    task->queue = NO_CPU;
    task->has_run = true;
    if (record) {
        record->charged = rise;
        record->last = task->life;
    }
    return record;
}

static void take_a_step(void)
{
    int cpu = rand_r(&model.seed) % CPUS;
    struct task **place = &model.live[rand_r(&model.seed) % LIVE_TASKS], *task = *place;

    if (one_in(50)) {
        model.online[cpu] = cpu == 0 || !model.online[cpu];
    } else if (!model.online[cpu]) {
        return;
    } else if (one_in(2)) {
        task->queue = cpu;
        task->waiting_ns += (uint64_t)rand_r(&model.seed) % 1000;
    } else if (one_in(20)) {
        run_stint(cpu, task, true)->exited_ns = clock_now_ns();
        *place = new_task();
    } else {
        run_stint(cpu, task, !task->has_run || !one_in(10));
    }
}

static void take_steps(int most)
{
    for (int steps = model.is_quiet ? 0 : rand_r(&model.seed) % most; steps > 0; steps--)
        take_a_step();
}

/* These four take the place of account/programs.c. */

int programs_flush(const struct programs *, const struct flush_request *request, bool *online)
{
    struct cpu_record *cpu = &model.cpu_records[request->cpu];

    *online = model.online[request->cpu];
    if (!request->swap_banks)
        return 0;
    cpu->closed = cpu->open;
    cpu->open = (struct bank){};
    cpu->bank_id++;
    take_steps(6);
    return 0;
}

uint32_t programs_find_waiters(const struct programs *, uint32_t cpu)
{
    uint32_t count = 0;

    for (size_t i = 0; i < LIVE_TASKS; i++) {
        if (model.live[i]->queue == (int)cpu) {
            model.waiters[count] = describe(model.live[i]);
            model.waiters[count++].last.of[LIFE_WAIT_NS] += model.live[i]->waiting_ns;
        }
    }
    take_steps(3);
    return count;
}

struct task_record programs_waiter(const struct programs *, uint32_t index)
{
    return model.waiters[index];
}

void programs_release_bank(struct programs *, uint32_t cpu)
{
    for (uint32_t index = model.cpu_records[cpu].closed.newest; index;
         index = model.records[index].previous)
        model.in_use[index] = false;
}

struct agent {
    struct cpu_context context;
    struct watched_cpu cpus[CPUS];
    struct row_maker rows;
    struct snapshot snapshot;
    struct totals totals;
};

/* No task is ever given more than it has had, and no row is on a CPU that is not listed. */
static void drain(struct agent *agent)
{
    static const size_t columns[] = {[LIFE_CPU_NS] = COLUMN_CPU_TIME,
                                     [LIFE_WAIT_NS] = COLUMN_WAIT_TIME,
                                     [LIFE_SWITCHES] = COLUMN_SWITCHES,
                                     [LIFE_FAULTS] = COLUMN_FAULTS};
    struct snapshot *snapshot = &agent->snapshot;

    snapshot_reset(snapshot);
    snapshot->time_ns = clock_now_ns();
    flush_all(agent->cpus, CPUS, &agent->context);
    rows_make(&agent->rows, agent->cpus, CPUS, &agent->context.programs, snapshot);
    overview_add_cpus(snapshot, agent->cpus, CPUS, (struct cpu_description[CPUS]){});
    assert_true(snapshot_is_sound(snapshot));
    totals_add(&agent->totals, snapshot);
    for (size_t i = 0; i < snapshot->rows.count; i++) {
        struct task *task = &model.tasks[snapshot->rows.items[i].pid];

        for (int count = 0; task->id && count < LIFE_COUNTS; count++) {
            task->reported.of[count] += snapshot_counts(snapshot, i)[columns[count]];
            assert_in_range(task->reported.of[count], 0,
                            task->life.of[count] + (count == LIFE_WAIT_NS ? task->waiting_ns : 0));
        }
    }
    for (size_t i = 0; i < CPUS; i++)
        if (agent->cpus[i].flushed)
            cpu_maintain(&agent->cpus[i], &agent->context);
}

static void start(struct agent *agent)
{
    static const struct count_settings counting = {.accounting = ACCOUNTING_EXACT};
    static const struct export_settings exporting = {.max_series = {4, 4, 4, 4}};
    static const struct counter_plan no_events;

    agent->context = (struct cpu_context){
        .programs = {.cpus = model.cpu_records,
                     .records = (char *)model.records,
                     .record_size = sizeof(*model.records)},
        .settings = &counting,
    };
    agent->rows.cgroups.mount.fd = -1;
    snapshot_init(&agent->snapshot);
    totals_init(&agent->totals, &exporting, COLUMN_FIRST_EVENT);
    for (size_t i = 0; i < LIVE_TASKS; i++)
        model.live[i] = new_task();
    for (uint32_t id = 0; id < CPUS; id++) {
        model.online[id] = id == 0 || one_in(2);
        model.cpu_records[id].bank_id = (uint64_t)id << BANK_CPU_SHIFT | 1;
        agent->cpus[id] =
            (struct watched_cpu){.id = id, .counters = {.plan = &no_events, .cpu = id}};
        assert_int_equal(cpu_start(&agent->cpus[id], &agent->context, &(struct error){}), 0);
    }
}

static void stop(struct agent *agent)
{
    row_maker_destroy(&agent->rows);
    snapshot_destroy(&agent->snapshot);
    totals_destroy(&agent->totals);
}

/* Once each task has been seen again, it has been given all that it had. */
static void check_complete(struct agent *agent)
{
    total_t faults = 0;

    model.is_quiet = true;
    for (size_t i = 0; i < LIVE_TASKS; i++)
        run_stint(0, model.live[i], true);
    drain(agent);
    for (const struct task *task = model.tasks + 1; task <= model.tasks + model.task_count;
         task++) {
        assert_memory_equal(&task->reported, &task->life, sizeof(task->life));
        faults += task->life.of[LIFE_FAULTS];
    }
    for (size_t i = 0; i < agent->totals.cpus.count; i++)
        faults -= agent->totals.cpus.items[i].busy[COLUMN_FAULTS].value;
    assert_int_equal(faults, 0);
}

UNIT_TEST(every_task_is_given_exactly_what_it_had)
{
    for (unsigned seed = 1; seed <= 200; seed++) {
        CLEANUP(freep) struct agent *agent = memory_new(1, sizeof(*agent));

        memset(&model, 0, sizeof(model));
        model.seed = seed;
        start(agent);
        for (int round = 0; round < 100; round++) {
            take_steps(40);
            drain(agent);
        }
        check_complete(agent);
        stop(agent);
    }
}

/* The record of a stint that ends in a move is opened too late to know its cgroup. */
UNIT_TEST(an_unseen_stint_belongs_to_the_cgroup_that_its_task_left)
{
    static const char *const paths[] = {"/a", "/b", "/c", "/d"};
    CLEANUP(freep) struct agent *agent = memory_new(1, sizeof(*agent));
    uint64_t expected_ns[ARRAY_SIZE(paths)] = {};

    memset(&model, 0, sizeof(model));
    model.is_quiet = true;
    start(agent);
    for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
        struct task_record *seen = run_stint(0, model.live[0], true);

        seen->key.cgroup_id = 100 + i;
        cgroups_learn(&agent->rows.cgroups, seen->key.cgroup_id, paths[i], clock_now_ns());
        if (i == 0)
            drain(agent);
        else
            expected_ns[i] = seen->charged.of[LIFE_CPU_NS];
        run_stint(0, model.live[1], true);

        struct task_record *unseen = run_stint(0, model.live[0], true);

        unseen->key.cgroup_id = CGROUP_BEFORE;
        expected_ns[i] += unseen->charged.of[LIFE_CPU_NS];
    }
    drain(agent);
    for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
        const struct snapshot *snapshot = &agent->snapshot;
        uint64_t ns = 0;

        for (size_t row = 0; row < snapshot->rows.count; row++)
            if (strcmp(snapshot_cgroup(snapshot, &snapshot->rows.items[row]), paths[i]) == 0)
                ns += snapshot_counts(snapshot, row)[COLUMN_CPU_TIME];
        assert_int_equal(ns, expected_ns[i]);
    }
    stop(agent);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_task_is_given_exactly_what_it_had),
        cmocka_unit_test(an_unseen_stint_belongs_to_the_cgroup_that_its_task_left),
    };

    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
