#include "profile.h"

#include <ctype.h>
#include <fnmatch.h>
#include <sys/wait.h>

#include "test.h"

const char *profile_report(const char *const *words)
{
    return command_output(command_expect(command_start(words, nullptr), 0));
}

struct command *profile_start(const char *const *words)
{
    struct command *profiler = command_start(words, nullptr);

    wait_until(command_has_ended(profiler) || strstr(command_errors(profiler), "sampling "),
               "no sampling: %s", command_errors(profiler));
    check(!profiler->ended, "it ended: %s", command_errors(profiler));
    return profiler;
}

const char *profile_interrupt(struct command *profiler)
{
    check_call(kill(profiler->pid, SIGINT));
    return command_output(command_expect(profiler, 0));
}

double folded_sum(const char *report, const char *glob)
{
    double sum = 0;

    for (char *rest = format("%s", report); rest && *rest;) {
        char *line = strsep(&rest, "\n"), *space = strrchr(line, ' '), *end;

        check(space, "'%s' has no count", line);
        *space = '\0';

        double count = strtod(space + 1, &end);

        check(count > 0 && !*end, "'%s' has the count '%s'", line, space + 1);
        if (fnmatch(glob, line, 0) == 0)
            sum += count;
    }
    return sum;
}

static char *next_word(char **rest)
{
    check(*rest, "the table has too few columns");
    *rest += strspn(*rest, " ");
    return strsep(rest, " ");
}

double table_cell(const char *report, const char *function, const char *heading, int offset)
{
    char *headings = format("%.*s", (int)strcspn(report, "\n"), report);
    const char *end = strstr(report, format("  %s\n", function)), *start = end;

    check(end, "no row for %s in:\n%s", function, report);
    while (start > report && start[-1] != '\n')
        start--;

    char *cells = format("%.*s", (int)(end - start), start), *suffix;

    while (strcmp(next_word(&headings), heading) != 0)
        next_word(&cells);
    while (offset-- > 0)
        next_word(&cells);

    double value = strtod(next_word(&cells), &suffix);

    return value * (*suffix == 'M' ? 1e6 : *suffix == 'G' ? 1e9 : 1);
}

double number_before(const char *messages, const char *words)
{
    const char *end = strstr(messages, words), *start = end;

    check(end, "no '%s' in:\n%s", words, messages);
    while (start > messages && (isdigit((unsigned char)start[-1]) || start[-1] == '.'))
        start--;
    check(start < end, "no number before '%s' in:\n%s", words, messages);
    return strtod(start, nullptr);
}

const char *built_file(const char *name)
{
    return format("%s/%s", suite_directory(), name);
}

struct command *hotspots_hold(const char *const *words)
{
    struct command *subject =
        command_start(words_join(WORDS("hotspots", "stop", "0"), words), nullptr);
    int status;

    check_call(waitpid(subject->pid, &status, WUNTRACED));
    check(WIFSTOPPED(status), "it did not stop: %s", command_errors(subject));
    return subject;
}

void hotspots_finish(struct command *subject)
{
    check_call(kill(subject->pid, SIGCONT));
    command_expect(subject, 0);
}
