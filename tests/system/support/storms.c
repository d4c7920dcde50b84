#include "storms.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "check.h"
#include "load.h"
#include "machine.h"
#include "sandbox.h"
#include "worker.h"

constexpr int LEVELS = 3;
constexpr int NAME_BYTES = 240;

/* These loops stay away from the sandbox's memory, which is freed only when the test ends. */
static void take_new_name(unsigned number)
{
    char name[16];

    snprintf(name, sizeof(name), "%x-%x", getpid() % 0x10000, number);
    check_call(prctl(PR_SET_NAME, name));
}

void storm_of_renames(void *)
{
    for (unsigned number = 0;; number++)
        take_new_name(number);
}

static void live_under_new_name(void *number)
{
    take_new_name(*(unsigned *)number);
    load_faults(50);
}

void storm_of_names(void *)
{
    for (unsigned number = 0;; number++) {
        worker_reap(worker_fork(live_under_new_name, &number));
        sleep_ms(5);
    }
}

static void enter(int parent, const char *name)
{
    char path[NAME_BYTES + 32];

    snprintf(path, sizeof(path), "%s/cgroup.procs", name);

    int fd = check_call(openat(parent, path, O_WRONLY | O_CLOEXEC));

    check_call(write(fd, "0", 1));
    close(fd);
}

void storm_of_cgroups(void *visits)
{
    const char *cgroup = nullptr, *below = format("storm%d", getpid());
    char name[NAME_BYTES + 1];

    for (int level = 0; level <= LEVELS; level++) {
        cgroup = cgroup_make(below);
        below = format("%s/%0*d", below, NAME_BYTES, level);
    }

    int parent = check_call(open(format("%s%s", machine_cgroup_mount(), cgroup), O_DIRECTORY));

    for (unsigned number = 0;; number++) {
        snprintf(name, sizeof(name), "%0*u", NAME_BYTES, number);
        check_call(mkdirat(parent, name, 0755));
        if (visits) {
            enter(parent, name);
            enter(parent, ".");
        }
        check_call(unlinkat(parent, name, AT_REMOVEDIR));
    }
}
