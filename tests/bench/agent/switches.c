/* What a context switch costs, against the floor and against per-task perf events. */
#include "baseline.h"
#include "figures.h"
#include "ring.h"
#include "subject.h"

constexpr int ROUNDS = 21;
constexpr int ROUND_MS = 30;

/* Each of these times the ring under one kind of accounting. */
typedef double timer(const struct ring *ring, const char *events);

static double under_floor(const struct ring *ring, const char *events)
{
    struct floor floor = floor_start(events);
    double ns = ring_time(ring, ROUND_MS, 0);

    floor_stop(&floor);
    return ns;
}

static double under_empty_hook(const struct ring *ring, const char *)
{
    return under_floor(ring, nullptr);
}

static double under_task_events(const struct ring *ring, const char *events)
{
    struct open_events opened = {};

    open_events(&opened, events, 0);
    open_events(&opened, events, ring->partner);

    double ns = ring_time(ring, ROUND_MS, 0);

    close_events(&opened);
    /* The kernel keeps calling perf at switches for a second after the last such event. */
    sleep_ms(1100);
    return ns;
}

static double under_agent(const struct ring *ring, const char *events, const char *mode)
{
    struct agent *agent = default_agent("-e", events, "--interval=100ms", mode);

    ring_time(ring, 220, 0); /* two drains, for the budget to see the storm */

    double ns = ring_time(ring, ROUND_MS, 0);

    command_stop(agent->command);
    return ns;
}

static double under_exact(const struct ring *ring, const char *events)
{
    return under_agent(ring, events, "--accounting=exact");
}

static double under_auto(const struct ring *ring, const char *events)
{
    return under_agent(ring, events, "--accounting=auto");
}

struct contender {
    const char *label;
    timer *time;
    double added_ns;
};

static void race(unsigned ring_size, const char *events, struct contender *contenders, size_t count)
{
    struct figures *bare = figures_new(), *added = sandbox_alloc(count * sizeof(*added));

    suite_allow_seconds(600);
    machine_pin(0);

    struct ring ring = ring_start(ring_size);
    double before = ring_time(&ring, 10 * ROUND_MS, 0);

    for (int round = 0; round < ROUNDS; round++) {
        for (size_t i = 0; i < count; i++) {
            double under = contenders[i].time(&ring, events), after = ring_time(&ring, ROUND_MS, 0);

            figures_add(&added[i], under - (before + after) / 2);
            figures_add(bare, before = after);
        }
    }
    figures_print(bare, "ns", "A bare switch");
    for (size_t i = 0; i < count; i++)
        contenders[i].added_ns =
            figures_print(&added[i], "ns", format("Added by %s", contenders[i].label));
}

SYSTEM_TEST(switch_with_4_events, NEEDS_HOST)
{
    struct contender all[] = {
        {"an empty hook", under_empty_hook, 0},
        {"the floor", under_floor, 0},
        {"per-task events", under_task_events, 0},
        {"exact", under_exact, 0},
        {"auto", under_auto, 0},
    };

    race(2, usual_events(), all, ARRAY_SIZE(all));
    print_ratio("exact / floor", all[3].added_ns, all[1].added_ns, 1.15);
    print_ratio("exact / per-task events", all[3].added_ns, all[2].added_ns, 0.4);
    print_ratio("auto / empty hook", all[4].added_ns, all[0].added_ns, 1.25);
}

static void race_the_floor(unsigned ring_size, const char *events)
{
    struct contender both[] = {{"the floor", under_floor, 0}, {"exact", under_exact, 0}};

    race(ring_size, events, both, ARRAY_SIZE(both));
    print_ratio("exact / floor", both[1].added_ns, both[0].added_ns, 0);
}

SYSTEM_TEST(switch_with_16_events, NEEDS_HOST)
{
    race_the_floor(2, "{minor-faults,major-faults,alignment-faults,emulation-faults,migrations},"
                      "{minor-faults,major-faults,alignment-faults,emulation-faults}:u,"
                      "{minor-faults,major-faults,alignment-faults,emulation-faults,migrations}:k,"
                      "page-faults:u,page-faults:k");
}

SYSTEM_TEST(switch_in_a_ring_of_1000_threads, NEEDS_HOST)
{
    race_the_floor(1000, usual_events());
}
