/* What a killed agent leaves in the kernel. */
#include <bpf/bpf.h>
#include <errno.h>
#include <glob.h>

#include "support/test.h"

constexpr int ID_LIMIT = 256;

struct objects {
    const char *key; /* in /proc/PID/fdinfo */
    int (*next_id)(__u32 after, __u32 *next);
    __u32 ids[ID_LIMIT];
    size_t count;
};

static void find_objects(struct objects *objects, pid_t pid)
{
    CLEANUP(globfree) glob_t files = {};

    check_equal(glob(format("/proc/%d/fdinfo/*", pid), 0, nullptr, &files), 0);
    for (size_t i = 0; i < files.gl_pathc && objects->count < ID_LIMIT; i++) {
        const char *line = strstr(read_text(files.gl_pathv[i]), objects->key);

        if (line)
            objects->ids[objects->count++] =
                (__u32)strtoul(line + strlen(objects->key), nullptr, 10);
    }
}

/* Asking for the next id takes no reference, which would keep the object alive. */
static size_t count_alive(const struct objects *objects)
{
    size_t alive = 0;

    for (size_t i = 0; i < objects->count; i++) {
        __u32 next = 0;

        check(objects->next_id(objects->ids[i] - 1, &next) == 0 || errno == ENOENT, "bpf: %m");
        alive += next == objects->ids[i];
    }
    return alive;
}

static bool has_ended(pid_t pid)
{
    return strstr(read_text(format("/proc/%d/status", pid)), "State:\tZ");
}

SYSTEM_TEST(sigkill_leaves_nothing_in_the_kernel, NEEDS_NOTHING)
{
    struct objects kinds[] = {
        {.key = "\nprog_id:", .next_id = bpf_prog_get_next_id},
        {.key = "\nmap_id:", .next_id = bpf_map_get_next_id},
        {.key = "\nlink_id:", .next_id = bpf_link_get_next_id},
    };

    /* A counter stays open for as long as a map holds it, or its overflow program is attached. */
    for (const char *const *mode = WORDS("exact", "overflow"); *mode; mode++) {
        struct agent *agent = agent_start("--events=@default,minor-faults", "--accounting", *mode);
        pid_t http = agent_http_pid(agent);

        agent_scrape_now(agent);
        for (struct objects *kind = kinds; kind < kinds + ARRAY_SIZE(kinds); kind++) {
            kind->count = 0;
            find_objects(kind, agent->command->pid);
            check_range(kind->count, 2, ID_LIMIT - 1);
            check_equal(count_alive(kind), (double)kind->count);
        }
        check_call(kill(agent->command->pid, SIGKILL));
        command_expect(agent->command, 128 + SIGKILL);
        wait_until(has_ended(http), "the HTTP process outlives the collector");
        for (struct objects *kind = kinds; kind < kinds + ARRAY_SIZE(kinds); kind++)
            wait_until(count_alive(kind) == 0, "%zu are left of%s", count_alive(kind), kind->key);
    }
}
