/* A thread's events on machines that have more than one kind of core. */
#include <errno.h>

#include "event_support.h"
#include "libpmu/events.h"

static struct error error;

static int add(struct event_list *list, const char *machine, const char *text)
{
    return thread_events_add(list, text, 8, fixture_path(machine), &error);
}

static void each_kind_of_core_gets_a_group(void **)
{
    CLEANUP(event_list_destroy) struct event_list list = {};
    const struct event_encoding *first[2], *second[2];

    assert_int_equal(add(&list, "intel-hybrid", "page-faults,instructions"), 0);
    assert_true(thread_events_group(&list, 0, first));
    assert_true(thread_events_group(&list, 1, second));
    assert_false(thread_events_group(&list, 2, second));
    assert_string_not_equal(first[1]->pmu, second[1]->pmu);
    assert_int_equal(second[0]->config, PERF_COUNT_SW_PAGE_FAULTS);
    assert_int_equal(first[1]->config & PERF_HW_EVENT_MASK, PERF_COUNT_HW_INSTRUCTIONS);
    assert_int_not_equal(first[1]->config >> 32, second[1]->config >> 32);
}

static void a_named_pmu_narrows_the_groups(void **)
{
    CLEANUP(event_list_destroy) struct event_list list = {};
    const struct event_encoding *encodings[3];

    assert_int_equal(add(&list, "intel-hybrid", "cycles,cpu_atom/instructions/"), 0);
    assert_true(thread_events_group(&list, 0, encodings));
    assert_string_equal(encodings[0]->pmu, "cpu_atom");
    assert_false(thread_events_group(&list, 1, encodings));
    assert_int_equal(add(&list, "intel-hybrid", "cpu_core/instructions/"), 0);
    assert_false(thread_events_group(&list, 0, encodings));
}

static void a_socket_event_is_refused(void **)
{
    CLEANUP(event_list_destroy) struct event_list list = {};

    assert_int_equal(add(&list, "intel-server", "cycles,power/energy-pkg/"), -EOPNOTSUPP);
    assert_contains(error.text, "whole socket");
    assert_int_equal(list.count, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_kind_of_core_gets_a_group),
        cmocka_unit_test(a_named_pmu_narrows_the_groups),
        cmocka_unit_test(a_socket_event_is_refused),
    };

    return cmocka_run_group_tests_name("libpmu events", tests, nullptr, nullptr);
}
