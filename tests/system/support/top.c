#include "top.h"

#include <signal.h>
#include <string.h>

#include "check.h"
#include "sandbox.h"

static int count_frames(struct command *top)
{
    int count = 0;

    check(!command_has_ended(top), "pmu-top ended with status %d:\n%s", top->status,
          command_errors(top));
    for (const char *at = command_output(top); (at = strchr(at, '\n')); at++)
        count++;
    return count;
}

static void wait_for_frames(struct command *top, int count)
{
    wait_until(count_frames(top) >= count, "pmu-top prints no frame:\n%s", command_errors(top));
}

struct command *top_start_with(const char *const *options)
{
    const char *const *usual = WORDS("pmu-top", "--socket=none", "--accounting=exact", "--json",
                                     "--delay=200ms", "--frames=1000");
    struct command *top = command_start(words_join(usual, options), nullptr);

    wait_for_frames(top, 1);
    return top;
}

json_object *top_finish(struct command *top)
{
    json_object *frames = json_parse("[]");

    /* The next frame to be printed may have been measured already. */
    wait_for_frames(top, count_frames(top) + 2);
    check_call(kill(top->pid, SIGKILL));

    char *rest = format("%s", command_output(command_wait(top)));

    for (char *line = strsep(&rest, "\n"); rest; line = strsep(&rest, "\n"))
        json_object_array_add(frames, json_object_get(json_parse(line)));
    return frames;
}

json_object *top_rows(json_object *frames, const char *label, const char *value)
{
    json_object *rows = json_parse("[]");

    for (size_t i = 0; i < json_object_array_length(frames); i++) {
        json_object *row =
            json_find(json_at(frames, format("/%zu/rows", i), json_type_array), label, value);

        if (row)
            json_object_array_add(rows, json_object_get(row));
    }
    check(json_object_array_length(rows) > 0, "no frame has a row with %s %s", label, value);
    return rows;
}

double top_sum(json_object *rows, const char *count)
{
    double sum = 0;

    for (size_t i = 0; i < json_object_array_length(rows); i++)
        sum += json_number(rows, format("/%zu/counts/%s", i, count));
    return sum;
}
