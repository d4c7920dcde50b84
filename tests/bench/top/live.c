/* What pmu-top --live costs with 10,000 processes, in a 200x50 terminal. */
#include <fcntl.h>
#include <poll.h>
#include <pty.h>
#include <utmp.h>

#include "../agent/crowd.h"
#include "../agent/figures.h"

constexpr int PROCESSES = 10000;
constexpr int ROUNDS = 9;
constexpr int QUIET_MS = 60;
constexpr int TARGET_MS = 6;

struct live {
    pid_t pid;
    int terminal;
};

static int program_side;

static void enter_terminal(void)
{
    check_call(login_tty(program_side));
    setenv("TERM", "xterm", 1);
    setenv("LC_ALL", "C.UTF-8", 1);
}

/* Waits for the screen to change and then to settle. Returns when the first byte came. */
static uint64_t await_drawing(const struct live *live)
{
    struct pollfd output = {live->terminal, POLLIN, 0};
    char bytes[65536];

    check(poll(&output, 1, 30000) > 0, "pmu-top draws nothing");

    uint64_t changed_ns = clock_now_ns();

    while (poll(&output, 1, QUIET_MS) > 0)
        check_call(read(live->terminal, bytes, sizeof(bytes)));
    return changed_ns;
}

static struct live start_live(const char *socket)
{
    struct live live;

    check_call(
        openpty(&live.terminal, &program_side, nullptr, nullptr, &(struct winsize){50, 200, 0, 0}));
    check_call(fcntl(sandbox_keep_fd(live.terminal), F_SETFD, FD_CLOEXEC));
    live.pid = command_start(WORDS("pmu-top", "--live", "--socket", socket), enter_terminal)->pid;
    close(program_side);
    for (int i = 0; i < 3; i++)
        await_drawing(&live);
    return live;
}

/* One whole frame, from the end of one drawing to the end of the next. */
static double refresh_ms(const struct live *live, const struct crowd *stirred)
{
    await_drawing(live);

    double before = process_cpu_seconds(live->pid);

    if (stirred)
        crowd_stir(stirred);
    await_drawing(live);
    return (process_cpu_seconds(live->pid) - before) * 1e3;
}

static void press(const struct live *live, const char *key)
{
    check_call(write(live->terminal, key, strlen(key)));
}

/* On a paused frame in which every process ran. */
static void time_keys(const struct live *live, const struct crowd *crowd)
{
    static const char *const keys[][2] = {{"Down", "\033OB"}, {"R", "R"}, {"Tab", "\t"}};

    refresh_ms(live, crowd);
    press(live, "Z");
    await_drawing(live);
    for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
        struct figures *cpu = figures_new(), *delay = figures_new();

        for (int round = 0; round < 2 * ROUNDS + 2; round++) {
            double before = process_cpu_seconds(live->pid);
            uint64_t pressed_ns = clock_now_ns();

            press(live, keys[i][1]);
            figures_add(delay, (double)(await_drawing(live) - pressed_ns) / 1e6);
            figures_add(cpu, (process_cpu_seconds(live->pid) - before) * 1e3);
        }
        figures_print(cpu, "ms", format("%s key, CPU", keys[i][0]));
        figures_print(delay, "ms", format("%s key, until the screen changes", keys[i][0]));
    }
}

static void time_live(const char *socket)
{
    struct crowd crowd = {.processes = PROCESSES, .threads_each = 1, .names = 200, .cgroups = 50};
    struct figures *asleep = figures_new(), *awake = figures_new();

    suite_allow_seconds(600);
    crowd_start(&crowd);

    struct live live = start_live(socket);

    /* From here on, every process has a row, idle or not. */
    refresh_ms(&live, &crowd);
    for (int round = 0; round < ROUNDS; round++) {
        figures_add(awake, refresh_ms(&live, &crowd));
        figures_add(asleep, refresh_ms(&live, nullptr));
    }
    print_ratio("against 6 ms", figures_print(asleep, "ms", "refresh, 10,000 asleep, CPU"),
                TARGET_MS, 1);
    print_ratio("against 6 ms", figures_print(awake, "ms", "refresh, all 10,000 ran, CPU"),
                TARGET_MS, 1);
    time_keys(&live, &crowd);
}

SYSTEM_TEST(live_counting_alone, NEEDS_HOST)
{
    time_live("none");
}

SYSTEM_TEST(live_reading_from_an_agent, NEEDS_HOST)
{
    agent_start("--socket", scratch_path("control"), "--max-processes=200");
    time_live(scratch_path("control"));
}
