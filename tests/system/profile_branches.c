/* Constructed last-branch records, through the kernel programs, the rings and the report. */
#include <bpf/bpf.h>

#include "profile/report.h"
#include "profile/stream.h"
#include "support/test.h"

#include "branch_feed.skel.h"

struct rig {
    struct branch_feed_bpf *object;
    struct cpu_list cpus;
    struct profile profile;
    struct stream stream;
};

static void rig_close(void *argument)
{
    struct rig *rig = argument;

    stream_close(&rig->stream);
    profile_destroy(&rig->profile);
    branch_feed_bpf__destroy(rig->object);
}

/* The real overflow program is loaded too, so that the verifier sees its branch path. */
static struct rig *rig_open(uint32_t max_stacks)
{
    struct rig *rig = sandbox_alloc(sizeof(*rig));
    struct branch_feed_bpf *object = rig->object = branch_feed_bpf__open();
    uint32_t cpus = (uint32_t)libbpf_num_possible_cpus();
    struct error error;

    defer(rig_close, rig);
    check(object, "cannot open the programs: %m");
    object->rodata->want_branches = true;
    bpf_map__set_max_entries(object->maps.cpus, cpus);
    bpf_map__set_max_entries(object->maps.stacks, max_stacks);
    bpf_map__set_max_entries(object->maps.carried, 1);
    bpf_program__set_autoload(object->progs.on_tracepoint, false);
    check_call(branch_feed_bpf__load(object));
    check_call(cpu_list_read(&rig->cpus, "/sys/devices/system/cpu/online", &error));
    check_call(stream_open(&rig->stream, &rig->profile, &rig->cpus, bpf_map__fd(object->maps.rings),
                           object->bss->epochs));
    return rig;
}

static const char *rig_report(struct rig *rig)
{
    CLEANUP(fclosep) FILE *out = fopen(scratch_path("edges"), "w");

    check_call(stream_finish(&rig->stream, bpf_map__fd(rig->object->maps.stacks)));
    profile_name(&rig->profile, false);
    profile_write_edges(&(struct profile_report){.profile = &rig->profile}, out);
    fflush(out);
    return read_text(scratch_path("edges"));
}

static void feed(struct rig *rig, const struct perf_branch_entry *entries, size_t count)
{
    memcpy(rig->object->bss->fed, entries, count * sizeof(*entries));
    rig->object->bss->fed_size = (long)(count * sizeof(*entries));
    check_call(bpf_prog_test_run_opts(bpf_program__fd(rig->object->progs.feed), nullptr));
}

static void check_edges(uint32_t max_stacks)
{
    struct rig *rig = rig_open(max_stacks);
    uint64_t here = (uintptr_t)load_faults, there = (uintptr_t)load_spin_us;
    struct perf_branch_entry entries[BRANCH_LIMIT];

    for (unsigned sample = 0; sample < 10; sample++) {
        entries[0] = (struct perf_branch_entry){here + 8, there, .mispred = sample < 6,
                                                .cycles = sample & 15};
        entries[1] = (struct perf_branch_entry){there, here + 8, .predicted = true};
        entries[2] = (struct perf_branch_entry){};
        for (size_t i = 3; i < BRANCH_LIMIT; i++)
            entries[i] =
                (struct perf_branch_entry){there + 16, there + 4, .mispred = i == 3 && sample < 2};
        /* Later samples are short, and what is left over from earlier ones must not count. */
        feed(rig, entries, sample == 0 ? BRANCH_LIMIT : sample < 8 ? 5 : 4);
        feed(rig, entries, 0);
    }
    assert_string_equal(
        rig_report(rig),
        "\nHottest branches, of 97 records\n"
        " SHARE     TAKEN    MISSED   MISS%  FROM -> TO\n"
        " 79.4%        77         2    2.6%  load_spin_us+0x10 -> load_spin_us+0x4\n"
        " 10.3%        10         6   60.0%  load_faults+0x8 -> load_spin_us+0x0\n"
        " 10.3%        10         0    0.0%  load_spin_us+0x0 -> load_faults+0x8\n"
        "\nMost mispredicted branches, of 8 records\n"
        " SHARE     TAKEN    MISSED   MISS%  FROM -> TO\n"
        " 75.0%        10         6   60.0%  load_faults+0x8 -> load_spin_us+0x0\n"
        " 25.0%        77         2    2.6%  load_spin_us+0x10 -> load_spin_us+0x4\n");
}

SYSTEM_TEST(profile_adds_up_branch_records, NEEDS_NOTHING)
{
    check_edges(100);
}

SYSTEM_TEST(profile_adds_up_branch_records_past_a_full_table, NEEDS_HOST)
{
    check_edges(1);
}
