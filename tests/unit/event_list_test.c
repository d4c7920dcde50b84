/* Lists: separators, presets, groups, repeats and limits. */
#include "base/text.h"
#include "event_support.h"

#define X86 "intel-server"
#define assert_layout(text, layout) assert_string_equal(parse_layout(X86, text), layout)

static void default_list_is_one_optional_group(void **)
{
    assert_layout(nullptr, "cycles@0 instructions@0 cache_misses@0");
    assert_true(parse_events(X86, nullptr)->items[2].optional);
    assert_false(parse_event(X86, "cycles")->optional);
}

static void spaces_case_and_empty_items_do_not_matter(void **)
{
    assert_layout(" ,CPU-Cycles : u,, { Minor-Faults ,\n R1A } :k ,",
                  "cycles_user@0 minor_faults_kernel@1! r1a_kernel@1!");
    assert_layout("CPU/ Event = 0x3C , INV , Name = x /", "x@0");
    assert_layout("cache_misses", "cache_misses@0");
    assert_layout(" , ,{}", "");
}

static void lists_from_several_options_add_up(void **)
{
    CLEANUP(event_list_destroy) struct event_list list;
    struct error error;

    assert_int_equal(event_list_parse(&list, (const char *const[]){"{r1,r2}", "{r3,r4}"}, 2,
                                      fixture_path(X86), &error),
                     0);
    assert_int_equal(list.count, 4);
    assert_int_equal(list.items[1].group, 0);
    assert_int_equal(list.items[2].group, 1);
}

static void built_in_counts_are_dropped(void **)
{
    assert_layout("cs,context-switches,FAULTS,page-faults,page_faults,cpu_seconds,wait-seconds,"
                  "estimated_seconds,{cs}:W",
                  "");
    assert_layout("faults:u,{cs}:k,cs/name=switches/",
                  "page_faults_user@0 context_switches_kernel@1! switches@2");
}

static void repeats_are_dropped_and_keep_the_stronger_claim(void **)
{
    assert_layout("cycles,cpu-cycles,CYCLES", "cycles@0");
    assert_layout("r1,r2,{r3,r1}", "r2@0 r3@1! r1@1!");
    assert_false(parse_events(X86, "@default,cycles")->items[0].optional);
    assert_false(parse_events(X86, "cycles,@default")->items[0].optional);
}

static void events_of_a_ratio_share_a_group(void **)
{
    assert_layout("cycles,minor-faults,instructions", "cycles@0 instructions@0 minor_faults@1");
    assert_layout("cycles:u,instructions", "cycles_user@0 instructions@1");
    assert_layout("{cycles,r1},instructions", "cycles@0! r1@0! instructions@1");
    assert_layout("@branch:u", "instructions_user@0 branches_user@0 branch_misses_user@0");
    assert_layout("@stalls",
                  "cycles@0 instructions@0 stalled_cycles_frontend@0 stalled_cycles_backend@0");
    assert_layout("@cache", "instructions@0 cache_references@0 cache_misses@0 l1_dcache_loads@1 "
                            "l1_dcache_load_misses@1 llc_loads@2 llc_load_misses@2");
    assert_layout("@TLB", "instructions@0 dtlb_loads@0 dtlb_load_misses@0 itlb_load_misses@0");
}

static void group_modifiers_reach_every_member(void **)
{
    const struct event_list *list = parse_events(X86, "{r1,r2:p,cpu/event=3/}:u");

    assert_true(list->items[1].exclude_kernel);
    assert_int_equal(list->items[1].precise_ip, 1);
    assert_string_equal(list->items[0].spec, "r1:u");
    assert_string_equal(list->items[1].spec, "r2:pu");
    assert_string_equal(list->items[2].spec, "cpu/event=3/u");
    assert_layout("{r1,r2}:W", "r1@0 r2@0");
}

static void tracepoint_wildcards_expand(void **)
{
    assert_layout("sched:*", "sched_sched_switch@0 sched_sched_wakeup@1");
    assert_layout("{*:*write}:p", "syscalls_sys_enter_write@0!");
}

static void size_is_limited(void **)
{
    char text[8192] = "";

    for (int i = 0; i < 256; i++)
        text_append(text, sizeof(text), "r%x0,", i);
    assert_int_equal(parse_events(X86, text)->count, 256);

    /* The size is judged before any name is looked up. */
    memset(text, 'x', 2);
    text_append(text, sizeof(text), "cycles");
    assert_contains(parse_refusal(X86, text), "more than 256 events");
    memset(text, 'x', 256);
    assert_contains(parse_refusal(X86, text), "longer than 255 characters");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(default_list_is_one_optional_group),
        cmocka_unit_test(spaces_case_and_empty_items_do_not_matter),
        cmocka_unit_test(lists_from_several_options_add_up),
        cmocka_unit_test(built_in_counts_are_dropped),
        cmocka_unit_test(repeats_are_dropped_and_keep_the_stronger_claim),
        cmocka_unit_test(events_of_a_ratio_share_a_group),
        cmocka_unit_test(group_modifiers_reach_every_member),
        cmocka_unit_test(tracepoint_wildcards_expand),
        cmocka_unit_test(size_is_limited),
    };

    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
