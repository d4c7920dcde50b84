/* Counters that no guest has, with software events standing in for them. */
#include "counter/health.h"
#include "counter/uncore.h"
#include "support/test.h"

static void destroy_list(void *list)
{
    event_list_destroy(list);
}

static struct event_list *parse(const char *text)
{
    struct event_list *list = sandbox_alloc(sizeof(*list));
    struct error error;

    check(event_list_parse(list, &text, 1, nullptr, &error) == 0, "%s", error.text);
    defer(destroy_list, list);
    return list;
}

SYSTEM_TEST(a_counter_that_opens_and_stands_still_is_unhealthy, NEEDS_NOTHING)
{
    struct pmu_health still = pmu_health_under(parse("alignment-faults")->items, true);
    struct pmu_health moving = pmu_health_under(parse("cpu-clock")->items, true);

    check(!still.counts && !still.interrupts, "a counter that stands still passes");
    check(moving.counts && moving.interrupts, "a clock fails");
}

SYSTEM_TEST(a_busy_pmu_is_healthy, NEEDS_EXACT_PMU)
{
    worker_resume(worker_start("busy", spin_forever, nullptr));
    agent_start("-e", instruction_events(guest()->general_counters), "-e",
                "cycles,instructions,cycles:u");
    for (int i = 0; i < 5; i++)
        check(pmu_health_check(true).counts, "a PMU in use is taken for dead");
}

SYSTEM_TEST(uncore_readings_are_increases_in_base_units, NEEDS_NOTHING)
{
    struct event_list *list = parse("cpu-clock");
    struct counter_plan plan = {.usable = &(bool){true}};
    struct uncore uncore = {};
    struct error error;
    double seconds;

    list->items->kind = EVENT_UNCORE;
    check_call(cpu_list_parse(&list->items->encodings->cpus, "0", &error));
    check(uncore_open(&uncore, list, &plan, &error) == 0 && uncore.count == 1, "%s", error.text);
    sleep_ms(100);

    uint64_t start_ns = clock_now_ns();

    check_call(uncore_counter_read(uncore.counters, &seconds));
    sleep_ms(200);
    check_call(uncore_counter_read(uncore.counters, &seconds));
    check_range(seconds, 0.2, (double)(clock_now_ns() - start_ns) / 1e9 + 0.001);
    uncore_close(&uncore);
}
