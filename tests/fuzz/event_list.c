/* Any text gives an error, or a list that keeps event.h's promises. The first byte of an input
 * chooses the fixture machine. */
#include <assert.h>
#include <limits.h>
#include <regex.h>
#include <string.h>

#include "base/cleanup.h"
#include "event/event.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool is_snake_case(const char *name)
{
    static regex_t pattern;
    static bool compiled;

    compiled = compiled || regcomp(&pattern, "^[a-z0-9]+(_[a-z0-9]+)*$", REG_EXTENDED) == 0;
    return regexec(&pattern, name, 0, nullptr, 0) == 0;
}

static void check_list(const struct event_list *list)
{
    assert(list->count <= EVENT_LIST_LIMIT);
    for (size_t i = 0; i < list->count; i++) {
        const struct event *event = &list->items[i];

        assert(is_snake_case(event->name));
        assert((event->encoding_count == 0) == (event->lacking[0] != '\0'));
        assert(event->scale > 0);
        assert(i == 0 ? event->group == 0 : event->group - list->items[i - 1].group <= 1);
        for (size_t j = 0; j < i; j++)
            assert(strcmp(event->name, list->items[j].name) != 0);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const machines[] = {"intel-server", "intel-hybrid", "amd-zen",
                                           "arm-neoverse"};
    CLEANUP(event_list_destroy) struct event_list list = {};
    struct error error = {""};
    char sysfs[PATH_MAX];

    if (size == 0)
        return 0;

    CLEANUP(freep) char *text = strndup((const char *)data + 1, size - 1);

    snprintf(sysfs, sizeof(sysfs), "%s/%s", getenv("PMU_FIXTURES"),
             machines[data[0] % ARRAY_SIZE(machines)]);
    assert(access(sysfs, F_OK) == 0);
    if (event_list_parse(&list, (const char *const[]){text}, 1, sysfs, &error) == 0)
        check_list(&list);
    else
        assert(error.text[0] && list.count == 0);
    return 0;
}
