#include "sandbox.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "base/cleanup.h"
#include "base/memory.h"
#include "check.h"
#include "machine.h"

struct deferred {
    void (*undo)(void *);
    void *argument;
};

struct stack {
    struct deferred *items;
    size_t count, capacity;
};

static struct stack undos, frees;
static bool in_child;
static unsigned run_tag;
static const char *directory, *cgroup_mount, *own_cgroup;

bool sandbox_is_owner(void)
{
    return !in_child;
}

static void push(struct stack *stack, void (*undo)(void *), void *argument)
{
    stack->items =
        memory_grow(stack->items, &stack->capacity, stack->count + 1, sizeof(*stack->items));
    stack->items[stack->count++] = (struct deferred){undo, argument};
}

static void unwind(struct stack *stack)
{
    while (stack->count > 0) {
        struct deferred last = stack->items[--stack->count];

        last.undo(last.argument);
    }
}

void defer(void (*undo)(void *), void *argument)
{
    push(&undos, undo, argument);
}

void *sandbox_alloc(size_t size)
{
    void *memory = memory_new(1, size);

    push(&frees, free, memory);
    return memory;
}

static void unmap_page(void *page)
{
    munmap(page, 1);
}

void *sandbox_share(size_t size)
{
    void *page = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

    check(page != MAP_FAILED && size <= (size_t)getpagesize(), "cannot share %zu bytes", size);
    defer(unmap_page, page);
    return page;
}

char *format(const char *text_format, ...)
{
    va_list arguments;
    char *text;

    va_start(arguments, text_format);
    if (vasprintf(&text, text_format, arguments) < 0)
        memory_exhausted();
    va_end(arguments);
    push(&frees, free, text);
    return text;
}

char *read_stream(FILE *stream)
{
    CLEANUP(freep) char *text = nullptr;
    size_t size = 0;

    /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it does not see the cleanup */
    return format("%s", getdelim(&text, &size, '\0', stream) > 0 ? text : "");
}

char *read_text(const char *path)
{
    CLEANUP(fclosep) FILE *file = fopen(path, "re");

    check(file, "%s: %m", path);
    return read_stream(file);
}

void write_text(const char *path, const char *text)
{
    CLEANUP(closep) int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);

    check(fd >= 0 && write(fd, text, strlen(text)) == (ssize_t)strlen(text), "%s: %m", path);
}

struct setting {
    const char *path, *value;
};

static void restore_setting(void *argument)
{
    const struct setting *setting = argument;

    write_text(setting->path, setting->value);
}

void override_setting(const char *path, const char *value)
{
    struct setting *old = sandbox_alloc(sizeof(*old));

    check(machine_is_guest(), "a test that changes %s must declare NEEDS_GUEST", path);
    *old = (struct setting){path, read_text(path)};
    defer(restore_setting, old);
    write_text(path, value);
}

void enter_private_mounts(void)
{
    check(in_child, "the suite's own mounts must not change");
    check_call(unshare(CLONE_NEWNS));
    check_call(mount("none", "/", nullptr, MS_REC | MS_PRIVATE, nullptr));
}

void mount_tracefs(void)
{
    enter_private_mounts();
    if (access("/sys/kernel/tracing/events", F_OK) < 0)
        check_call(mount("tracefs", "/sys/kernel/tracing", "tracefs", 0, nullptr));
}

const char *unique(const char *name)
{
    check(strlen(name) <= 10, "\"%s\" is too long for a process name", name);
    return format("%04x-%s", run_tag, name);
}

const char *scratch_path(const char *name)
{
    return format("%s/%s", directory, name);
}

static const char *cgroup_directory(const char *cgroup)
{
    return format("%s%s", cgroup_mount, cgroup);
}

const char *cgroup_path(const char *name)
{
    return format("%s/%s", own_cgroup, name);
}

const char *cgroup_make(const char *name)
{
    const char *cgroup = cgroup_path(name);

    check_call(mkdir(cgroup_directory(cgroup), 0755));
    return cgroup;
}

void cgroup_move(const char *cgroup, pid_t pid)
{
    write_text(format("%s/cgroup.procs", cgroup_directory(cgroup)), format("%d", pid));
}

void cgroup_remove(const char *cgroup)
{
    const char *path = cgroup_directory(cgroup);

    /* It stays busy for a moment after its last task has been reaped. */
    wait_until(rmdir(path) == 0, "cannot remove %s: %m", path);
}

pid_t sandbox_fork(void)
{
    pid_t pid = check_call(fork());

    if (pid == 0) {
        in_child = true;
        for (int number = 1; number < SIGRTMIN; number++)
            signal(number, SIG_DFL);
        /* For when the suite is killed outright, and cannot clean up. */
        check_call(prctl(PR_SET_PDEATHSIG, SIGKILL));
        cgroup_move(own_cgroup, 0);
    }
    return pid;
}

static int remove_cgroup_entry(const char *path, const struct stat *, int type, struct FTW *)
{
    if (type == FTW_DP)
        cgroup_remove(path + strlen(cgroup_mount));
    return 0;
}

static int remove_entry(const char *path, const struct stat *, int, struct FTW *)
{
    return remove(path);
}

static void remove_directory(void *path)
{
    check_call(nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT));
}

void sandbox_open(void)
{
    char *path = format("/tmp/pmu-test-XXXXXX");

    run_tag = (unsigned)getpid() & 0xffff;
    check(mkdtemp(path), "%s: %m", path);
    defer(remove_directory, path);
    directory = path;

    /* Orphans come to the suite, so that it can tell when all are gone. */
    check_call(prctl(PR_SET_CHILD_SUBREAPER, 1));
    cgroup_mount = machine_cgroup_mount();
    check_call(mkdir(cgroup_directory(strrchr(path, '/')), 0755));
    own_cgroup = strrchr(path, '/');
}

/* Called until true, since a child that was just forked may not be in the cgroup yet. */
static bool kill_and_reap(void)
{
    pid_t reaped;

    write_text(format("%s/cgroup.kill", cgroup_directory(own_cgroup)), "1");
    do
        reaped = waitpid(-1, nullptr, WNOHANG | __WALL);
    while (reaped > 0);
    return reaped < 0 && errno == ECHILD;
}

void sandbox_close(void)
{
    if (own_cgroup) {
        wait_until(kill_and_reap(), "the test's processes do not die");
        check_call(nftw(cgroup_directory(TAKE_PTR(own_cgroup)), remove_cgroup_entry, 16,
                        FTW_DEPTH | FTW_PHYS));
    }
    unwind(&undos);
    unwind(&frees);
    machine_pin(-1);
}

static void close_kept(void *fd)
{
    close(*(int *)fd);
}

int sandbox_keep_fd(int fd)
{
    int *kept = sandbox_alloc(sizeof(*kept));

    *kept = check_call(fd);
    defer(close_kept, kept);
    return fd;
}
