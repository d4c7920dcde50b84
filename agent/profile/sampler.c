#include "profile/sampler.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/kernel.h"
#include "counter/perf.h"
#include "profile.skel.h"

constexpr int CARRIED_THREADS = 32768;

static bool is_tracepoint(const struct profile_plan *plan)
{
    return plan->events[0]->kind == EVENT_TRACEPOINT;
}

static void configure(struct profile_bpf *object, const struct profile_plan *plan,
                      const struct selection *selection, uint32_t cpu_limit)
{
    const struct event *event = plan->events[0];
    uint32_t window_events = plan->event_count > 1 ? plan->event_count : 0;

    object->rodata->selection = selection->kind;
    object->rodata->scope_pid = (uint32_t)selection->pid;
    object->rodata->mark_descendants = selection->kind == PROFILE_COMMAND;
    object->rodata->want_stacks = plan->stacks;
    object->rodata->want_branches = plan->branches;
    object->rodata->is_precise = event->precise_ip;
    object->rodata->samples_switches =
        is_tracepoint(plan) && strcasestr(event->spec, "sched_switch");
    /* Idle time is no cost, but an event in an interrupt of an idle CPU is. */
    object->rodata->want_idle =
        selection->kind == PROFILE_MACHINE && event->kind != EVENT_CLOCK && !event->exclude_idle;
    object->rodata->window_events = window_events;
    object->rodata->tracepoint_period = plan->period;
    getentropy(&object->rodata->hash_seed, sizeof(object->rodata->hash_seed));
    bpf_map__set_max_entries(object->maps.cpus, cpu_limit);
    bpf_map__set_max_entries(object->maps.rings, cpu_limit);
    bpf_map__set_max_entries(object->maps.stacks, plan->max_stacks);
    bpf_map__set_max_entries(object->maps.counters, cpu_limit * plan->event_count);
    bpf_map__set_max_entries(object->maps.carried, window_events ? CARRIED_THREADS : 1);
    bpf_program__set_autoload(object->progs.on_overflow, !is_tracepoint(plan));
    bpf_program__set_autoload(object->progs.on_tracepoint, is_tracepoint(plan));
    bpf_program__set_autoload(object->progs.on_switch, window_events);
}

static int load(struct sampler *sampler, const struct selection *selection)
{
    struct profile_bpf *object = sampler->object = profile_bpf__open();
    uint32_t cpu_limit = 0, zero = 0;

    if (!object)
        return -errno;
    cpu_list_for_each (cpu, &sampler->plan->online)
        cpu_limit = cpu + 1;
    configure(object, sampler->plan, selection, cpu_limit);

    int result = profile_bpf__load(object)
                     ?: bpf_prog_test_run_opts(bpf_program__fd(object->progs.identify_agent), nullptr)
                     ?: bpf_prog_test_run_opts(bpf_program__fd(object->progs.identify_image), nullptr);

    if (result == 0 && selection->kind == PROFILE_CGROUP)
        result = bpf_map_update_elem(bpf_map__fd(object->maps.scope_cgroup), &zero,
                                     &selection->cgroup_fd, BPF_ANY);
    if (result < 0)
        return result;
    sampler->cpus_size = cpu_limit * sizeof(*sampler->cpus);
    sampler->cpus = kernel_map_array(object->maps.cpus, sampler->cpus_size);
    return sampler->cpus ? 0 : -errno;
}

static int attach_group(struct sampler *sampler, const struct sample_group *group)
{
    struct profile_bpf *object = sampler->object;
    bool tracepoint = is_tracepoint(sampler->plan);
    int program =
        bpf_program__fd(tracepoint ? object->progs.on_tracepoint : object->progs.on_overflow);

    sampler->cpus[group->cpu].sampled = true;
    for (uint32_t i = 0; group->count > 1 && i < group->count; i++)
        if (bpf_map_update_elem(bpf_map__fd(object->maps.counters),
                                &(uint32_t){group->cpu * group->count + i}, &group->fds[i],
                                BPF_ANY))
            return -errno;
    /* The ring is for the news of throttling. A tracepoint's program serves every CPU. */
    if (!tracepoint && ioctl(group->fds[0], PERF_EVENT_IOC_SET_OUTPUT,
                             stream_ring_fd(&sampler->stream, group->cpu)) < 0)
        return -errno;
    if ((!tracepoint || group == sampler->groups.items) &&
        ioctl(group->fds[0], PERF_EVENT_IOC_SET_BPF, program) < 0)
        return -errno;
    return 0;
}

int sampler_open(struct sampler *sampler, const struct profile_plan *plan,
                 const struct selection *selection, struct profile *profile, struct error *error)
{
    *sampler = (struct sampler){.plan = plan};

    int result = kernel_prepare(error) ?: sample_groups_open(&sampler->groups, plan, error);

    if (result < 0)
        return result;
    if ((result = load(sampler, selection)) == -ENOMEM)
        return error_set(error, ENOMEM, "out of memory; raise the limit, or lower --max-stacks");
    if (result < 0)
        return kernel_explain(result, "load", error);

    struct profile_bpf *object = sampler->object;

    result = stream_open(&sampler->stream, profile, &plan->online, bpf_map__fd(object->maps.rings),
                         object->bss->epochs);
    if (result == -EPERM)
        return error_set(error, EPERM,
                         "cannot map the sample rings: they take more locked memory than perf "
                         "allows; raise its limit (ulimit -l), or grant CAP_IPC_LOCK");
    for (size_t i = 0; result == 0 && i < sampler->groups.count; i++)
        result = attach_group(sampler, &sampler->groups.items[i]);
    if (result == 0 && plan->event_count > 1 &&
        !(object->links.on_switch = bpf_program__attach(object->progs.on_switch)))
        result = -errno;
    return result < 0 ? kernel_explain(result, "attach", error) : 0;
}

void sampler_close(struct sampler *sampler)
{
    sample_groups_close(&sampler->groups);
    stream_close(&sampler->stream);
    if (sampler->cpus)
        munmap(sampler->cpus, sampler->cpus_size);
    profile_bpf__destroy(sampler->object);
    *sampler = (struct sampler){};
}

int sampler_start(struct sampler *sampler, struct error *error)
{
    int result = sample_groups_enable(&sampler->groups, true);

    if (result < 0)
        return perf_explain(sampler->plan->events[0], result, error);
    sampler->started_ns = clock_now_ns();
    sampler->object->bss->sampling = true;
    return 0;
}

int sampler_stop(struct sampler *sampler, struct error *error)
{
    sampler->object->bss->sampling = false;
    sampler->elapsed_ns = clock_now_ns() - sampler->started_ns;

    int result = sample_groups_enable(&sampler->groups, false)
                     ?: stream_finish(&sampler->stream, bpf_map__fd(sampler->object->maps.stacks));

    return result < 0 ? error_set(error, -result, "cannot read the samples: %s", strerror(-result))
                      : 0;
}

struct profile_cpu sampler_totals(const struct sampler *sampler)
{
    struct profile_cpu sum = {};

    cpu_list_for_each (cpu, &sampler->plan->cpus) {
        sum.samples += sampler->cpus[cpu].samples;
        sum.lost_samples += sampler->cpus[cpu].lost_samples;
        sum.lost_edges += sampler->cpus[cpu].lost_edges;
    }
    return sum;
}
