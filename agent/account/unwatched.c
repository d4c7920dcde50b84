#include "account/unwatched.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "counter/topology.h"
#include "snapshot/snapshot.h"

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
        snapshot_log_unwatched(&found);
    *unwatched = found;
}
