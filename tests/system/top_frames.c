/* pmu-top counting alone. */
#include <sched.h>

#include "support/test.h"

/* The worker's row in that scope has its labels, and all that it used. */
static json_object *check_row(const char *scope, const char *label)
{
    struct worker *worker = worker_start("row", take_faults, AMOUNT(2000));
    const char *cgroup = cgroup_make("row");
    const char *value = strcmp(label, "comm") == 0     ? worker->name
                        : strcmp(label, "cgroup") == 0 ? cgroup
                                                       : format("%d", worker->pid);

    cgroup_move(cgroup, worker->pid);

    struct command *top = top_start("--by", scope);

    worker_step(worker);

    json_object *frames = top_finish(top), *rows = top_rows(frames, label, value);
    double cpu_seconds = top_sum(rows, "cpu_seconds");

    assert_string_equal(json_text(frames, "/0/by"), scope);
    check_equal(top_sum(rows, "page_faults"), worker->used.page_faults);
    check_equal(top_sum(rows, "context_switches"), worker->used.context_switches);
    check_close(cpu_seconds, worker->used.cpu_seconds, 0.2);
    return rows;
}

SYSTEM_TEST(top_by_process, NEEDS_NOTHING)
{
    json_object *rows = check_row("process", "pid");

    json_at(rows, "/0/pid", json_type_int);
    assert_string_equal(json_text(rows, "/0/comm"), unique("row"));
}

SYSTEM_TEST(top_by_thread, NEEDS_NOTHING)
{
    json_object *rows = check_row("thread", "tid");

    check_equal(json_number(rows, "/0/pid"), json_number(rows, "/0/tid"));
}

SYSTEM_TEST(top_by_comm, NEEDS_NOTHING)
{
    check_row("comm", "comm");
}

SYSTEM_TEST(top_by_cgroup, NEEDS_NOTHING)
{
    check_row("cgroup", "cgroup");
}

/* A CPU has a row for each state that it was in. */
static json_object *find_busy_row(json_object *frame, int cpu)
{
    json_object *rows = json_at(frame, "/rows", json_type_array);

    for (size_t i = 0; i < json_object_array_length(rows); i++) {
        json_object *row = json_object_array_get_idx(rows, i);

        if (json_number(row, "/cpu") == cpu && strcmp(json_text(row, "/state"), "busy") == 0)
            return row;
    }
    check_failed(__FILE__, __LINE__, "CPU %d has no busy row", cpu);
}

SYSTEM_TEST(top_by_cpu, NEEDS_NOTHING)
{
    machine_pin(0);

    int cpu = sched_getcpu();

    worker_resume(worker_start("spinner", spin_forever, nullptr));
    machine_pin(-1);

    struct command *top = command_run(0, "pmu-top", "--socket=none", "--json", "--by=cpu");
    json_object *frame = json_parse(command_output(top));
    json_object *row = find_busy_row(frame, cpu);
    double seconds = json_number(frame, "/seconds");

    check_range(seconds, 0.99, 2);
    check_range(json_number(frame, "/time"), (double)time(nullptr) - 10, (double)time(nullptr) + 1);
    /* A hypervisor may take some of the time. */
    check_range(json_number(row, "/counts/cpu_seconds"), seconds * 0.8, seconds * 1.05);
}

SYSTEM_TEST(top_prints_one_table_and_exits, NEEDS_NOTHING)
{
    struct worker *spinner = worker_start("spinner", spin_forever, nullptr);

    worker_resume(spinner);

    const char *table = command_output(command_run(0, "pmu-top", "--socket=none", "-d", "300ms"));

    check_equal(count_lines(table, spinner->name), 1);
    check_contains(table, format("%d ", spinner->pid));
    check_equal(count_lines(table, "IPC") > 0, machine_has_pmu());
}
