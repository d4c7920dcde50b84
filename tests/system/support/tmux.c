#include "tmux.h"

#include <regex.h>
#include <stdlib.h>
#include <unistd.h>

#include "check.h"
#include "sandbox.h"

static const char *const *tmux_words(const char *const *words)
{
    return words_join(WORDS("tmux", "-u", "-f", "/dev/null", "-S", scratch_path("tmux")), words);
}

static void set_environment(void)
{
    for (const char *const *name = WORDS("TMUX", "NO_COLOR", "COLUMNS", "LINES"); *name; name++)
        unsetenv(*name);
    setenv("LC_ALL", "C.UTF-8", 1);
    setenv("HISTFILE", "", 1);
}

const char *tmux_with(const char *const *words)
{
    return command_output(command_expect(command_start(tmux_words(words), set_environment), 0));
}

void tmux_start(int width, int height)
{
    tmux("new-session", "-d", "-x", format("%d", width), "-y", format("%d", height), "env",
         "PS1=prompt> ", "bash", "--norc", "--noprofile", "--noediting");
    tmux_await("^prompt>");
}

void tmux_type(const char *line)
{
    tmux("send-keys", "-l", format("%s\n", line));
}

void tmux_resize(int width, int height)
{
    tmux("resize-window", "-x", format("%d", width), "-y", format("%d", height));
}

bool text_matches(const char *text, const char *pattern)
{
    regex_t regex;

    check(regcomp(&regex, pattern, REG_EXTENDED | REG_NEWLINE | REG_NOSUB) == 0, "bad pattern /%s/",
          pattern);

    bool matches = regexec(&regex, text, 0, nullptr, 0) == 0;

    regfree(&regex);
    return matches;
}

static const char *await(bool wanted, const char *pattern_format, va_list arguments)
    __attribute__((format(printf, 2, 0)));
static const char *await(bool wanted, const char *pattern_format, va_list arguments)
{
    const char *screen;
    char pattern[1024];

    vsnprintf(pattern, sizeof(pattern), pattern_format, arguments);
    wait_until(text_matches(screen = tmux("capture-pane", "-p"), pattern) == wanted,
               "%s /%s/ on the screen:\n%s", wanted ? "no" : "still", pattern, screen);
    return screen;
}

const char *tmux_await(const char *pattern_format, ...)
{
    va_list arguments;

    va_start(arguments, pattern_format);

    const char *screen = await(true, pattern_format, arguments);

    va_end(arguments);
    return screen;
}

const char *tmux_await_no(const char *pattern_format, ...)
{
    va_list arguments;

    va_start(arguments, pattern_format);

    const char *screen = await(false, pattern_format, arguments);

    va_end(arguments);
    return screen;
}
