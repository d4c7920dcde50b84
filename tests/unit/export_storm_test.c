/* The default limits under storms of names, in made-up time. Scrapers keep only what Prometheus
 * would: the series on their own pages. */
#include "base/clock.h"
#include "export/totals.h"
#include "support.h"

constexpr int FAULTS_EACH = 100;
constexpr int COMM_LIMIT = 200;

/* What one scraper has seen of a name. */
struct sighting {
    total_t value;
    uint64_t first_second;
    UT_hash_handle hh;
    char name[];
};

struct scraper {
    struct sighting *seen;
    total_t risen;
};

static struct export_settings settings;
static struct snapshot snapshot;
static struct totals totals;
static uint64_t second, names;
static total_t counted;

static void run_briefly(const char *name, const char *cgroup, uint64_t faults)
{
    struct snapshot_row row = {
        .slot = 1,
        .pid = 1,
        .tid = 1,
        .process_started_ns = snapshot.time_ns,
        .opened_ns = snapshot.time_ns,
        .flags = ROW_THREAD_EXITED | ROW_PROCESS_EXITED,
        .cgroup = snapshot_add_string(&snapshot, cgroup),
    };

    snprintf(row.process_name, sizeof(row.process_name), "%s", name);
    snapshot_add_row(&snapshot, &row, (uint64_t[COLUMN_LIMIT]){[COLUMN_FAULTS] = faults});
    counted += faults;
}

static void storm(int new_names)
{
    char name[32];

    for (int i = 0; i < new_names; i++) {
        snprintf(name, sizeof(name), "/%ju", (uintmax_t)names++);
        run_briefly(name + 1, name, FAULTS_EACH + names % 7);
    }
}

static void drain(void)
{
    second++;
    snapshot.time_ns += NS_PER_SECOND;
    totals_add(&totals, &snapshot);
    snapshot_reset(&snapshot);
}

static void see(struct scraper *scraper, const struct series *series)
{
    struct sighting *sighting;

    HASH_FIND_STR(scraper->seen, series->name, sighting);
    if (!sighting) {
        sighting = memory_new(1, sizeof(*sighting) + strlen(series->name) + 1);
        sighting->first_second = second;
        stpcpy(sighting->name, series->name);
        HASH_ADD_STR(scraper->seen, name, sighting);
    }
    scraper->risen += series->totals[COLUMN_FAULTS].value - sighting->value;
    sighting->value = series->totals[COLUMN_FAULTS].value;
}

/* Checks that its sums are conserved, and that the page is within its limit. */
static void scrape(struct scraper *scraper, enum scope_kind kind)
{
    const struct scope *scope = &totals.scopes[kind];

    totals_publish(&totals);
    for (size_t i = 0; i < scope->exported.count; i++)
        see(scraper, scope->exported.items[i]);
    see(scraper, scope->other);
    assert_int_equal(scraper->risen, counted);
    assert_in_range(scope->exported.count, 0, scope->limits.series);
}

static uint64_t value_seen(const struct scraper *scraper, const char *name)
{
    struct sighting *sighting;

    HASH_FIND_STR(scraper->seen, name, sighting);
    return sighting ? (uint64_t)sighting->value : 0;
}

UNIT_TEST(scrapers_at_any_interval_up_to_a_minute_get_conserved_sums)
{
    static const uint64_t intervals[] = {1, 15, 15, 37, 60};
    struct scraper scrapers[ARRAY_SIZE(intervals)] = {};
    unsigned seed = 1;
    char name[16];

    settings.max_new_series = UINT32_MAX;
    totals_configure(&totals, &settings);
    while (second < 600) {
        storm(150);
        /* Names that stay, and are now and then busy. */
        for (int i = 0; i < 100; i++) {
            snprintf(name, sizeof(name), "steady%d", rand_r(&seed) % 300);
            run_briefly(name, "/", UINT64_C(1) << rand_r(&seed) % 12);
        }
        drain();
        for (size_t i = 0; i < ARRAY_SIZE(scrapers); i++)
            if ((second + 7 * i) % intervals[i] == 0)
                scrape(&scrapers[i], SCOPE_COMM);
    }
    for (size_t i = 0; i < ARRAY_SIZE(scrapers); i++) {
        assert_in_range(HASH_COUNT(scrapers[i].seen), 2 * COMM_LIMIT, UINT32_MAX);
        hash_destroy(scrapers[i].seen, free);
    }
}

/* The most label sets that were new in an hour, of those after the first fill. */
static uint64_t most_in_an_hour(const struct scraper *scraper, uint64_t first_fill)
{
    const struct sighting *oldest = scraper->seen;
    uint64_t most = 0, count = 0;

    for (uint64_t i = 0; oldest && i <= first_fill; i++)
        oldest = oldest->hh.next;
    for (const struct sighting *newest = oldest; newest; newest = newest->hh.next) {
        for (count++; oldest && oldest->first_second + 3600 <= newest->first_second; count--)
            oldest = oldest->hh.next;
        most = MAX(most, count);
    }
    return most;
}

UNIT_TEST(new_series_keep_to_the_hours_limit_and_a_busy_newcomer_gets_in_at_once)
{
    struct scraper comms = {}, cgroups = {};
    char name[16];

    while (second < 2 * 3600) {
        bool has_newcomer = second % 195 == 29;

        storm(40);
        snprintf(name, sizeof(name), "/job%ju", (uintmax_t)second);
        if (has_newcomer)
            run_briefly(name + 1, name, 20000);
        drain();
        if (second % 15)
            continue;
        scrape(&comms, SCOPE_COMM);
        scrape(&cgroups, SCOPE_CGROUP);
        if (has_newcomer) {
            assert_int_equal(value_seen(&comms, name + 1), 20000);
            assert_int_equal(value_seen(&cgroups, name), 20000);
        }
    }

    /* Two of the three scopes have a storm. A cgroup also has a row of labels. */
    uint64_t series = most_in_an_hour(&comms, COMM_LIMIT) * COLUMN_FIRST_EVENT +
                      most_in_an_hour(&cgroups, 500) * (COLUMN_FIRST_EVENT + 1);

    print_message("%ju new series in the worst hour\n", (uintmax_t)series);
    assert_in_range(series, 6000, 2 * 18000 / 3);
    hash_destroy(comms.seen, free);
    hash_destroy(cgroups.seen, free);
}

/* In the format 0.0.4, its first scrape of a series has only the start. */
UNIT_TEST(a_new_series_stays_for_two_scrapes_of_the_slowest_scraper)
{
    struct scraper scraper = {};
    const struct series *brief;

    run_briefly("brief", "/", 1);
    do {
        drain();
        scrape(&scraper, SCOPE_COMM);
        brief =
            scope_find(&totals.scopes[SCOPE_COMM], &(struct series_key){.name = "brief"}, nullptr);
        assert_true(brief->exported);
        storm(150);
    } while (second <= 2 * 60);
    assert_true(brief->leaving);
    hash_destroy(scraper.seen, free);
}

UNIT_TEST(names_that_keep_coming_back_are_not_new)
{
    struct scraper scraper = {};
    char name[16];

    settings.max_new_series = 0;
    totals_configure(&totals, &settings);
    while (second < 3 * 3600) {
        snprintf(name, sizeof(name), "cron%ju", (uintmax_t)second % 600 / 15);
        if (second % 15 == 0)
            run_briefly(name, "/", 1);
        drain();
        if (second % 15 == 1)
            scrape(&scraper, SCOPE_COMM);
    }
    assert_int_equal(value_seen(&scraper, "(other)"), 0);
    assert_int_equal(value_seen(&scraper, "cron39"), 3 * 6);
    hash_destroy(scraper.seen, free);
}

UNIT_TEST(long_names_take_bounded_memory)
{
    char path[CGROUP_NAME_SIZE];
    const struct scope *scope = &totals.scopes[SCOPE_CGROUP];

    while (second < 30) {
        for (int i = 0; i < 1000; i++) {
            snprintf(path, sizeof(path), "/%03000ju", (uintmax_t)names++);
            run_briefly("a", path, 1);
        }
        drain();
        assert_in_range(HASH_COUNT(scope->by_key) * 3000, 0, 4 << 20);
    }
}

static int set_up(void **)
{
    settings = (struct export_settings){};
    for (const struct option_spec *spec = export_options; spec->name; spec++)
        if (spec->initial)
            assert_int_equal(
                spec->parse((char *)&settings + spec->offset, spec->initial, &(struct error){}), 0);
    snapshot_init(&snapshot);
    snapshot.time_ns = 1000 * NS_PER_SECOND;
    totals_init(&totals, &settings, snapshot.columns.count);
    counted = second = names = 0;
    return 0;
}

static int tear_down(void **)
{
    totals_destroy(&totals);
    snapshot_destroy(&snapshot);
    return 0;
}

#define STORM_TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        STORM_TEST(scrapers_at_any_interval_up_to_a_minute_get_conserved_sums),
        STORM_TEST(new_series_keep_to_the_hours_limit_and_a_busy_newcomer_gets_in_at_once),
        STORM_TEST(a_new_series_stays_for_two_scrapes_of_the_slowest_scraper),
        STORM_TEST(names_that_keep_coming_back_are_not_new),
        STORM_TEST(long_names_take_bounded_memory),
    };

    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
