#include "command.h"

#include <fcntl.h>
#include <grp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"
#include "sandbox.h"

static size_t words_count(const char *const *words)
{
    size_t count = 0;

    while (words[count])
        count++;
    return count;
}

const char *const *words_join(const char *const *first, const char *const *second)
{
    size_t first_count = words_count(first), second_count = words_count(second);
    const char **words = sandbox_alloc((first_count + second_count + 1) * sizeof(*words));

    memcpy(words, first, first_count * sizeof(*words));
    memcpy(words + first_count, second, second_count * sizeof(*words));
    return words;
}

static const char *make_output_file(void)
{
    static unsigned made;
    const char *path = scratch_path(format("output-%u", made++));

    write_text(path, "");
    return path;
}

static void redirect(int fd, const char *path, int flags)
{
    int opened = check_call(open(path, flags | O_CLOEXEC));

    check_call(dup2(opened, fd));
}

struct command *command_start(const char *const *words, void (*prepare)(void))
{
    struct command *command = sandbox_alloc(sizeof(*command));

    command->output_path = make_output_file();
    command->errors_path = make_output_file();
    command->pid = sandbox_fork();
    if (command->pid == 0) {
        redirect(STDIN_FILENO, "/dev/null", O_RDONLY);
        redirect(STDOUT_FILENO, command->output_path, O_WRONLY | O_APPEND);
        redirect(STDERR_FILENO, command->errors_path, O_WRONLY | O_APPEND);
        if (prepare)
            prepare();
        execvp(words[0], (char *const *)words);
        perror(words[0]);
        _exit(127);
    }
    return command;
}

static bool reap(struct command *command, int flags)
{
    int status;

    if (!command->ended && check_call(waitpid(command->pid, &status, flags)) > 0) {
        command->ended = true;
        command->status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    }
    return command->ended;
}

bool command_has_ended(struct command *command)
{
    return reap(command, WNOHANG);
}

struct command *command_wait(struct command *command)
{
    reap(command, 0);
    return command;
}

const char *command_output(const struct command *command)
{
    return read_text(command->output_path);
}

const char *command_errors(const struct command *command)
{
    return read_text(command->errors_path);
}

struct command *command_expect(struct command *command, int status)
{
    check(command_wait(command)->status == status, "exit status %d instead of %d, after:\n%s%s",
          command->status, status, command_output(command), command_errors(command));
    return command;
}

void drop_privilege(void)
{
    constexpr int NOBODY = 65534;
    const char *path = getenv("PATH");

    /* The checkout may be below a directory that only its owner can enter. */
    check(path, "PATH is not set");
    check_call(chdir(format("%.*s", (int)strcspn(path, ":"), path)));
    check_call(setenv("PATH", ".", 1));
    check_call(setgroups(0, nullptr));
    check_call(setgid(NOBODY));
    check_call(setuid(NOBODY));
}

int count_lines(const char *text, const char *part)
{
    int count = 0;

    for (char *rest = format("%s", text); rest && *rest;)
        count += strcasestr(strsep(&rest, "\n"), part) != nullptr;
    return count;
}
