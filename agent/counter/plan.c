#include "counter/plan.h"

#include <errno.h>

#include "base/cleanup.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/text.h"
#include "counter/health.h"
#include "counter/perf.h"

static uint32_t first_cpu(const struct event *event, const struct event_encoding *encoding,
                          const struct cpu_list *cpus)
{
    cpu_list_for_each (cpu, &encoding->cpus)
        if (event->kind == EVENT_UNCORE || cpu_list_has(cpus, cpu))
            return cpu;
    return CPU_LIMIT;
}

/* Succeeds if any of the event's PMUs takes it. */
static int try_event(const struct event *event, const struct cpu_list *cpus, struct error *error)
{
    int result =
        error_set(error, ENOENT, "cannot count %s: %s", event->spec,
                  event->encoding_count ? "its PMU has none of the chosen CPUs" : event->lacking);

    for (size_t i = 0; i < event->encoding_count; i++) {
        uint32_t cpu = first_cpu(event, &event->encodings[i], cpus);

        if (cpu == CPU_LIMIT)
            continue;

        CLEANUP(closep) int fd = perf_open(event, &event->encodings[i], (int)cpu, -1, 0);

        if (fd >= 0)
            return 0;
        result = perf_explain(event, fd, error);
    }
    return result;
}

static bool opens_in_group(const struct event *leader, const struct event *event,
                           const struct cpu_list *cpus)
{
    for (size_t i = 0; i < event->encoding_count; i++) {
        uint32_t cpu = first_cpu(event, &event->encodings[i], cpus);

        if (cpu < CPU_LIMIT && perf_opens_beside(leader, event_encoding_on(leader, cpu), event,
                                                 &event->encodings[i], cpu))
            return true;
    }
    return false;
}

static void report_left_out(const struct counter_plan *plan, const struct event_list *list,
                            bool pmu_is_dead)
{
    char names[1024] = "";
    bool any_usable = false, hardware_usable = false, hardware_left_out = false;

    for (size_t i = 0; i < list->count; i++) {
        bool hardware = list->items[i].kind == EVENT_HARDWARE;

        any_usable |= plan->usable[i];
        hardware_usable |= hardware && plan->usable[i];
        hardware_left_out |= hardware && !plan->usable[i];
        if (!plan->usable[i])
            text_append(names, sizeof(names), "%s%s", names[0] ? ", " : "", list->items[i].spec);
    }
    if (!names[0])
        return;

    const char *cause = "not available on this machine";

    if (pmu_is_dead)
        cause = "this machine's virtual PMU counts almost nothing";
    else if (hardware_left_out && !hardware_usable)
        cause = "no hardware PMU counts them here";
    log_message("leaving out %s: %s%s", names, cause,
                any_usable ? "" : "; using the built-in counts only");
}

int counter_plan_make(struct counter_plan *plan, const struct event_list *list,
                      const struct cpu_list *cpus, bool skip_unsupported, bool wants_interrupts,
                      struct error *error)
{
    struct pmu_health health = {.counts = true, .interrupts = true};
    const struct event *leader = nullptr;
    bool health_known = false;

    *plan = (struct counter_plan){.wants_interrupts = wants_interrupts,
                                  .usable = memory_new(list->count, sizeof(bool))};
    for (size_t i = 0; i < list->count; i++) {
        const struct event *event = &list->items[i];
        int result = try_event(event, cpus, error);

        if (!leader || leader->group != event->group)
            leader = event;
        else if (result == -EINVAL && opens_in_group(leader, event, cpus))
            result = 0;
        if (result < 0 && !perf_is_unsupported(result))
            return result;
        if (result < 0 && !event->optional && !skip_unsupported) {
            text_append(error->text, sizeof(error->text),
                        "; --skip-unsupported goes on without it");
            return result;
        }
        if (result == 0 && event->kind == EVENT_HARDWARE && !health_known) {
            health = pmu_health_check(wants_interrupts);
            health_known = true;
        }

        plan->usable[i] = result == 0 && (event->kind != EVENT_HARDWARE || health.counts);
        if (!plan->usable[i] || event->kind == EVENT_UNCORE)
            continue;
        if (plan->count == TASK_EVENT_LIMIT)
            return error_set(error, E2BIG, "at most %d events can be charged to tasks at once",
                             TASK_EVENT_LIMIT);
        plan->hardware |= event->kind == EVENT_HARDWARE ? 1U << plan->count : 0;
        plan->tracepoints |= event->kind == EVENT_TRACEPOINT ? 1U << plan->count : 0;
        plan->events[plan->count++] = event;
    }
    plan->hardware_interrupts = health.interrupts;
    plan->interrupt_ns = health.interrupt_ns;
    if (plan->hardware && !health.interrupts)
        log_message("this machine's PMU never interrupts, so its events are read at every switch");
    report_left_out(plan, list, !health.counts);
    return 0;
}

void counter_plan_destroy(struct counter_plan *plan)
{
    free(TAKE_PTR(plan->usable));
}
