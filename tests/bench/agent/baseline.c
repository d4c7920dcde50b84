#include "baseline.h"

#include <bpf/bpf.h>
#include <sys/syscall.h>

#include "../../system/support/test.h"
#include "event/event.h"
#include "floor.skel.h"

void open_events(struct open_events *opened, const char *text, pid_t pid)
{
    struct event_list list;
    struct error error;

    check(event_list_parse(&list, &text, 1, nullptr, &error) == 0, "%s", error.text);
    for (size_t i = 0; i < list.count; i++) {
        struct perf_event_attr attr;

        event_fill_attr(&list.items[i], event_encoding_on(&list.items[i], (uint32_t)sched_getcpu()),
                        &attr);
        opened->fds[opened->count++] = (int)check_call(
            syscall(SYS_perf_event_open, &attr, pid, pid < 0 ? sched_getcpu() : -1, -1, 0));
    }
    event_list_destroy(&list);
}

void close_events(struct open_events *opened)
{
    while (opened->count > 0)
        close(opened->fds[--opened->count]);
}

struct floor floor_start(const char *events)
{
    struct floor floor = {.object = floor_bpf__open()};

    check(floor.object, "cannot open the floor's program");
    if (events)
        open_events(&floor.events, events, -1);
    floor.object->rodata->event_count = floor.events.count;
    check_call(floor_bpf__load(floor.object));
    for (uint32_t i = 0; i < floor.events.count; i++)
        check_call(bpf_map_update_elem(bpf_map__fd(floor.object->maps.counters), &i,
                                       &floor.events.fds[i], 0));
    check_call(floor_bpf__attach(floor.object));
    return floor;
}

void floor_stop(struct floor *floor)
{
    floor_bpf__destroy(floor->object);
    close_events(&floor->events);
}
