#include "subject.h"

#include <glob.h>

const char *usual_events(void)
{
    return machine_has_pmu() ? "cycles,instructions,cycles:u,instructions:u"
                             : "minor-faults,major-faults,alignment-faults,emulation-faults";
}

double agent_cpu_seconds(const struct agent *agent)
{
    return process_cpu_seconds(agent->command->pid) + process_cpu_seconds(agent_http_pid(agent));
}

static double number_after(const char *text, const char *key)
{
    const char *found = strstr(text, key);

    return found ? strtod(found + strlen(key), nullptr) : 0;
}

double process_megabytes(pid_t pid)
{
    const char *mappings = read_text(format("/proc/%d/smaps", pid));
    double bytes = 1024 * (double)process_status(pid, "VmRSS", 10);
    glob_t descriptors;

    /* Some kernels count a mapped map as resident too. */
    for (const char *map = mappings; (map = strstr(map, "bpf-map")); map++)
        bytes -= 1024 * number_after(map, "\nRss:");
    check(glob(format("/proc/%d/fdinfo/*", pid), 0, nullptr, &descriptors) == 0, "no descriptors");
    for (size_t i = 0; i < descriptors.gl_pathc; i++)
        bytes += number_after(read_text(descriptors.gl_pathv[i]), "\nmemlock:");
    globfree(&descriptors);
    return bytes / 1e6;
}

double agent_megabytes(const struct agent *agent)
{
    const char *http = read_text(format("/proc/%d/smaps_rollup", agent_http_pid(agent)));

    /* The rest of the HTTP process's pages are the collector's too. */
    return process_megabytes(agent->command->pid) +
           (number_after(http, "Private_Clean:") + number_after(http, "Private_Dirty:")) * 1024e-6;
}

void command_stop(struct command *command)
{
    check_call(kill(command->pid, SIGTERM));
    command_wait(command);
}
