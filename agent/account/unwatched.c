#include "account/unwatched.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/log.h"
#include "counter/topology.h"

int unwatched_open(const struct count_request *request)
{
    return request->leaves_out_cpus ? open(CPU_DIRECTORY "/online", O_RDONLY | O_CLOEXEC) : -1;
}

void unwatched_find(int fd, const struct count_request *request, struct cpu_list *unwatched)
{
    struct cpu_list_text online;
    struct cpu_list found;
    struct error ignored;
    ssize_t length = fd < 0 ? -1 : pread(fd, online.text, sizeof(online.text), 0);

    if (length <= 0)
        return;
    online.text[length - 1] = '\0'; /* in place of its newline */
    if (cpu_list_parse(&found, online.text, &ignored) < 0)
        return;
    cpu_list_for_each (cpu, &request->cpus)
        cpu_list_remove(&found, cpu);
    if (memcmp(&found, unwatched, sizeof(found)) != 0)
        unwatched_log(&found);
    *unwatched = found;
}

void unwatched_log(const struct cpu_list *unwatched)
{
    uint32_t count = cpu_list_count(unwatched);

    if (count)
        log_message("not watching CPU%s %s, so nothing that runs there is counted; --cpus chooses, "
                    "and its default leaves out isolated and nohz_full CPUs",
                    count == 1 ? "" : "s", cpu_list_format(unwatched).text);
}
