/* Process and cgroup names may hold any bytes. */
#include "support/test.h"

#define REPLACED "\xef\xbf\xbd"

constexpr int FAULTS_EACH = 500;
constexpr int SLACK = 100;

static const struct odd_name {
    const char *bytes;
    const char *label; /* as the exposition format spells it */
    int sharers;       /* how many of these names have that label */
} odd_names[] = {
    {"a\"b\\c", "a\\\"b\\\\c", 1},
    {"a\nb", "a\\nb", 1},
    {"a\tb", "a\tb", 1},
    {"x\"} 1 #,y=", "x\\\"} 1 #,y=", 1},
    {"\x1b[31m\r\x7f", REPLACED "[31m" REPLACED REPLACED, 1},
    {"\xe6\x97\xa5\xf0\x9f\x99\x82", "\xe6\x97\xa5\xf0\x9f\x99\x82", 1},
    {"cut-here-\xc3", "cut-here-" REPLACED, 1}, /* the kernel's 15 bytes end mid-character */
    {"same\xff", "same" REPLACED, 3},
    {"same\xfe", "same" REPLACED, 3},
    {"same" REPLACED, "same" REPLACED, 3},
};

static bool can_name_a_cgroup(const struct odd_name *name)
{
    return !strchr(name->bytes, '\n');
}

static void fault_under_name(void *argument)
{
    const struct odd_name *name = argument;

    worker_rename(unique(name->bytes));
    if (can_name_a_cgroup(name))
        cgroup_move(cgroup_make(name->bytes), 0);
    load_faults(FAULTS_EACH);
    worker_pause();
}

static void run_under_every_name(void)
{
    for (size_t i = 0; i < ARRAY_SIZE(odd_names); i++)
        worker_step(worker_start("plain", fault_under_name, (void *)&odd_names[i]));
}

SYSTEM_TEST(odd_names_are_cleaned_and_equal_ones_merge, NEEDS_NOTHING)
{
    struct agent *agent = agent_start();
    struct span span = {.before = agent_scrape(agent)};

    run_under_every_name();
    span.after = agent_scrape(agent);
    for (size_t i = 0; i < ARRAY_SIZE(odd_names); i++) {
        const struct odd_name *name = &odd_names[i];
        double least = FAULTS_EACH * name->sharers, most = (FAULTS_EACH + SLACK) * name->sharers;

        check_range(comm_rise(span, "page_faults", format("%s%s", unique(""), name->label)), least,
                    most);
        if (can_name_a_cgroup(name))
            check_range(cgroup_rise(span, "page_faults", cgroup_path(name->label)), least, most);
    }
    check_promises(span);
}

static void read_scrape_as_input(void)
{
    check(freopen(scratch_path("scrape"), "r", stdin), "cannot read the scrape: %m");
}

SYSTEM_TEST(promtool_accepts_a_scrape_with_odd_names, NEEDS_HOST)
{
    struct agent *agent = agent_start("--max-threads=10k", "--events=minor-faults,cpu-clock");

    run_under_every_name();

    const char *scrape = agent_scrape(agent)->text;

    check_contains(scrape, unique("same" REPLACED));
    write_text(scratch_path("scrape"), scrape);

    struct command *promtool = command_expect(
        command_start(WORDS("promtool", "check", "metrics"), read_scrape_as_input), 0);

    assert_string_equal(command_errors(promtool), "");
}

SYSTEM_TEST(odd_names_are_text_in_tops_json, NEEDS_NOTHING)
{
    struct command *top = top_start("--by=comm");

    run_under_every_name();

    json_object *frames = top_finish(top);

    check_range(top_sum(top_rows(frames, "comm", unique("a\"b\\c")), "page_faults"), FAULTS_EACH,
                FAULTS_EACH + SLACK);
    check_range(top_sum(top_rows(frames, "comm", unique("same" REPLACED)), "page_faults"),
                3 * FAULTS_EACH, 3 * (FAULTS_EACH + SLACK));
}
