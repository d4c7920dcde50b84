#include "account/programs.h"

#include <assert.h>
#include <bpf/bpf.h>
#include <errno.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include "account.skel.h"
#include "account_kfuncs.skel.h"
#include "base/cleanup.h"
#include "base/clock.h"
#include "base/kernel.h"
#include "base/log.h"
#include "base/memory.h"

constexpr int BASE_RECORDS = 32768;
constexpr int RECORDS_PER_CPU = 512;
constexpr int LEAST_CHUNKS_PER_CPU =
    4; /* a flush takes one, which must not set off the next drain */
constexpr int FEWEST_INDEX_SETS = 256;
constexpr int MOST_INDEX_SETS = 4096;
constexpr int FLUSH_ATTEMPTS = 10000;
constexpr int TIMED_BATCHES = 6;
constexpr int TIMED_CALLS = 8;

constexpr size_t WAITER_SIZE = offsetof(struct task_record, events);

#define INITIAL_PID_NAMESPACE 0xEFFFFFFCU /* the kernel's PROC_PID_INIT_INO */

struct features {
    bool kfuncs, string_reads, pid_namespace;
};

static struct features probe_features(void)
{
    struct stat namespace;

    return (struct features){
        /* The last of those in kfuncs.bpf.h to have been added. */
        .kfuncs = kernel_has_btf_name("bpf_preempt_disable"),
        .string_reads = !kernel_forbids_probe_reads(),
        .pid_namespace =
            stat("/proc/self/ns/pid", &namespace) < 0 || namespace.st_ino != INITIAL_PID_NAMESPACE,
    };
}

static uint32_t first_pool_record(const struct program_needs *needs)
{
    return howmany(needs->cpu_limit * FIXED_PER_CPU, CHUNK_RECORDS) * CHUNK_RECORDS;
}

static void size_maps(struct programs *programs, const struct program_needs *needs)
{
    struct account_bpf *object = programs->object;
    uint32_t pool = needs->records ?: BASE_RECORDS + RECORDS_PER_CPU * needs->online_cpus;
    uint32_t sets = FEWEST_INDEX_SETS;

    /* A drain comes when half of the pool is in use. */
    while (sets < MOST_INDEX_SETS && sets * INDEX_WAYS < pool / 2 / needs->cpu_limit)
        sets *= 2;
    programs->chunk_count = MAX(pool / CHUNK_RECORDS, LEAST_CHUNKS_PER_CPU * needs->online_cpus);
    programs->record_size = offsetof(struct task_record, events) + needs->events * sizeof(__u64);

    uint32_t records = first_pool_record(needs) + programs->chunk_count * CHUNK_RECORDS;

    programs->records_size = records * programs->record_size;
    programs->cpus_size = needs->cpu_limit * sizeof(struct cpu_record);
    object->rodata->event_count = needs->events;
    object->rodata->tracepoint_events = needs->tracepoints;
    object->rodata->index_sets = sets;
    bpf_map__set_max_entries(object->maps.cpus, needs->cpu_limit);
    bpf_map__set_max_entries(object->maps.records, records);
    bpf_map__set_value_size(object->maps.records, (uint32_t)programs->record_size);
    bpf_map__set_max_entries(object->maps.free_chunks, programs->chunk_count);
    bpf_map__set_max_entries(object->maps.record_index, needs->cpu_limit * sets);
    bpf_map__set_max_entries(object->maps.counters, MAX(needs->cpu_limit * needs->events, 1));
}

#define SAME_IN_BOTH_BUILDS(section, name)                                                         \
    static_assert(offsetof(struct account_bpf__##section, name) ==                                 \
                      offsetof(struct account_kfuncs_bpf__##section, name),                        \
                  "one skeleton serves both builds")
SAME_IN_BOTH_BUILDS(rodata, event_count);
SAME_IN_BOTH_BUILDS(rodata, tracepoint_events);
SAME_IN_BOTH_BUILDS(rodata, index_sets);
SAME_IN_BOTH_BUILDS(rodata, in_pid_namespace);
SAME_IN_BOTH_BUILDS(rodata, mark_descendants);
SAME_IN_BOTH_BUILDS(bss, chunk_alarm);
SAME_IN_BOTH_BUILDS(bss, relabelled_left);

/* As account_bpf__open, but with either build of the object. */
static int open_object(struct programs *programs, bool with_kfuncs)
{
    struct account_bpf *object = programs->object = memory_new(1, sizeof(*object));
    int result = account_bpf__create_skeleton(object);

    if (result < 0)
        return result;
    if (with_kfuncs)
        object->skeleton->data = account_kfuncs_bpf__elf_bytes(&object->skeleton->data_sz);
    return bpf_object__open_skeleton(object->skeleton, nullptr);
}

static int load(struct programs *programs, const struct program_needs *needs,
                const struct features *features, bool with_times)
{
    account_bpf__destroy(programs->object);

    int result = open_object(programs, features->kfuncs);
    struct account_bpf *object = programs->object;
    bool identify = features->pid_namespace || needs->mark_descendants;

    if (result < 0)
        return result;
    size_maps(programs, needs);
    object->rodata->in_pid_namespace = features->pid_namespace;
    object->rodata->mark_descendants = needs->mark_descendants;
    bpf_program__set_autoload(object->progs.identify_agent, identify);
    bpf_program__set_autoload(object->progs.on_overflow, needs->overflows && needs->events > 0);
    bpf_program__set_autoload(object->progs.flush_with_times, with_times);
    bpf_program__set_autoload(object->progs.flush, !with_times);
    bpf_program__set_autoload(object->progs.on_cgroup_mkdir, features->string_reads);
    bpf_program__set_autoload(object->progs.on_cgroup_rmdir, features->string_reads);
    bpf_program__set_autoload(object->progs.find_waiters,
                              features->string_reads || features->kfuncs);
    /* These are run by request; they have no tracepoint. */
    bpf_program__set_autoattach(object->progs.find_waiters, false);
    bpf_program__set_autoattach(object->progs.flush_with_times, false);
    bpf_program__set_autoattach(object->progs.flush, false);
    result = account_bpf__load(object);
    programs->flush_reads_times = with_times;
    programs->flush_fd =
        bpf_program__fd(with_times ? object->progs.flush_with_times : object->progs.flush);
    if (result == 0 && identify)
        result = bpf_prog_test_run_opts(bpf_program__fd(object->progs.identify_agent), nullptr);
    return result;
}

static int free_chunk(struct programs *programs, uint32_t first_record)
{
    return bpf_map_update_elem(bpf_map__fd(programs->object->maps.free_chunks), nullptr,
                               &first_record, BPF_ANY);
}

/* The agent is woken when half of the pool is in use. */
static void set_chunk_alarm(struct programs *programs)
{
    __atomic_store_n(&programs->object->bss->chunk_alarm,
                     programs->chunks_returned + programs->chunk_count / 2, __ATOMIC_RELAXED);
}

static int share_maps(struct programs *programs, const struct program_needs *needs)
{
    struct account_bpf *object = programs->object;
    int result = 0;

    programs->cpus = kernel_map_array(object->maps.cpus, programs->cpus_size);
    programs->records = kernel_map_array(object->maps.records, programs->records_size);
    programs->waiters = kernel_map_array(object->maps.waiters, WAITER_LIMIT * WAITER_SIZE);
    if (!programs->cpus || !programs->records || !programs->waiters)
        return -errno;
    for (uint64_t cpu = 0; cpu < needs->cpu_limit; cpu++)
        programs->cpus[cpu].bank_id = cpu << BANK_CPU_SHIFT | 1;
    for (uint32_t chunk = programs->chunk_count; chunk-- > 0 && result == 0;)
        result = free_chunk(programs, first_pool_record(needs) + chunk * CHUNK_RECORDS);
    set_chunk_alarm(programs);
    programs->notices_fd = bpf_map__fd(object->maps.notices);
    programs->counters_fd = bpf_map__fd(object->maps.counters);
    programs->find_waiters_fd = bpf_program__fd(object->progs.find_waiters);
    programs->overflow_fd = bpf_program__fd(object->progs.on_overflow);
    return result;
}

/* The least of a few timings of a system call that has one of our tracepoints. */
static uint64_t time_rename(void)
{
    uint64_t least_ns = UINT64_MAX;
    char name[16];

    prctl(PR_GET_NAME, name);
    for (int batch = 0; batch < TIMED_BATCHES; batch++) {
        uint64_t start_ns = clock_now_ns();

        for (int call = 0; call < TIMED_CALLS; call++)
            prctl(PR_SET_NAME, name);

        uint64_t call_ns = (clock_now_ns() - start_ns) / TIMED_CALLS;

        least_ns = MIN(least_ns, call_ns);
    }
    return least_ns;
}

int programs_open(struct programs *programs, const struct program_needs *needs, struct error *error)
{
    struct features features = probe_features();

    /* That file is there with CONFIG_SCHED_INFO. */
    *programs = (struct programs){.kernel_counts_waits = access("/proc/self/schedstat", F_OK) == 0};
    if (features.pid_namespace && !needs->mark_descendants)
        log_message("processes outside this pid namespace are counted only by name and cgroup; "
                    "share the host's (--pid=host, hostPID: true)");

    int result = load(programs, needs, &features, needs->events > 0);

    if (result < 0 && programs->flush_reads_times)
        result = load(programs, needs, &features, false);
    if (result < 0 || (result = share_maps(programs, needs)) < 0)
        return kernel_explain(result, "load", error);

    uint64_t bare_ns = time_rename();

    if ((result = account_bpf__attach(programs->object)) < 0)
        return kernel_explain(result, "attach", error);

    /* No CPU is active yet, so the program returns at once. */
    uint64_t hooked_ns = time_rename();

    programs->call_ns = hooked_ns - MIN(hooked_ns, bare_ns);
    return 0;
}

void programs_close(struct programs *programs)
{
    if (programs->cpus)
        munmap(programs->cpus, programs->cpus_size);
    if (programs->records)
        munmap(programs->records, programs->records_size);
    if (programs->waiters)
        munmap(programs->waiters, WAITER_LIMIT * WAITER_SIZE);
    account_bpf__destroy(programs->object);
    *programs = (struct programs){};
}

static int run_flush(const struct programs *programs, const struct flush_request *request,
                     bool on_its_cpu)
{
    LIBBPF_OPTS(bpf_test_run_opts, options, .ctx_in = request, .ctx_size_in = sizeof(*request),
                .flags = on_its_cpu ? BPF_F_TEST_RUN_ON_CPU : 0,
                .cpu = on_its_cpu ? (uint32_t)request->cpu : 0);

    for (int attempt = 0; attempt < FLUSH_ATTEMPTS; attempt++) {
        int result = bpf_prog_test_run_opts(programs->flush_fd, &options);

        if (result < 0 || options.retval == FLUSH_DONE)
            return result;
    }
    return -EBUSY;
}

int programs_flush(const struct programs *programs, const struct flush_request *request,
                   bool *online)
{
    int result = run_flush(programs, request, true);

    /* Another CPU may write this one's record only once it is sure to keep off: it was still
     * offline after being told to. A flush on the CPU makes it active again. */
    if (result == -ENXIO) {
        __atomic_store_n(&programs->cpus[request->cpu].active, false, __ATOMIC_SEQ_CST);
        result = run_flush(programs, request, true);
    }
    *online = result != -ENXIO;
    if (!*online && (result = run_flush(programs, request, false)) == 0)
        __atomic_store_n(&programs->cpus[request->cpu].active, true, __ATOMIC_RELEASE);
    return result;
}

uint32_t programs_find_waiters(const struct programs *programs, uint32_t cpu)
{
    uint64_t argument = cpu;
    LIBBPF_OPTS(bpf_test_run_opts, options, .ctx_in = &argument, .ctx_size_in = sizeof(argument));

    if (programs->find_waiters_fd < 0 ||
        bpf_prog_test_run_opts(programs->find_waiters_fd, &options) < 0)
        return 0;
    return options.retval;
}

struct task_record programs_waiter(const struct programs *programs, uint32_t index)
{
    struct task_record record = {};

    memcpy(&record, programs->waiters + index * WAITER_SIZE, WAITER_SIZE);
    return record;
}

void programs_release_bank(struct programs *programs, uint32_t cpu)
{
    const struct cpu_record *record = &programs->cpus[cpu];

    memset(programs_record(programs, fixed_record_index(record->bank_id - 1, FIXED_IDLE)), 0,
           FIXED_PER_BANK * programs->record_size);
    /* A chunk's first record leads to the last one used in the chunk before. */
    for (uint32_t last = record->closed.newest; last;) {
        uint32_t first = last - last % CHUNK_RECORDS;
        uint32_t used = last - first + 1;

        last = programs_record(programs, first)->previous;
        memset(programs_record(programs, first), 0, used * programs->record_size);
        /* Counted even if it is lost, since the alarm follows the chunks that were taken. */
        free_chunk(programs, first);
        programs->chunks_returned++;
    }
    set_chunk_alarm(programs);
}

void programs_allow_relabelled_notices(struct programs *programs)
{
    __atomic_store_n(&programs->object->bss->relabelled_left, RELABELLED_LIMIT, __ATOMIC_RELAXED);
}

uint64_t programs_missed_renames(const struct programs *programs)
{
    struct bpf_prog_info info = {};
    uint32_t size = sizeof(info);
    int fd = bpf_program__fd(programs->object->progs.on_rename);

    return bpf_obj_get_info_by_fd(fd, &info, &size) == 0 ? info.recursion_misses : 0;
}
