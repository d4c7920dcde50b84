#include "export/page.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>

#include "base/cleanup.h"
#include "base/log.h"
#include "export/metrics.h"

static int write_sealed(int fd, struct totals *totals, uint64_t agent_cpu_ns)
{
    char buffer[65536];
    CLEANUP(fclosep) FILE *out = fdopen(dup(fd), "w");

    if (!out)
        return -errno;
    setvbuf(out, buffer, _IOFBF, sizeof(buffer));
    totals_publish(totals);
    metrics_write(out, totals, agent_cpu_ns);
    if (fflush(out) != 0 || ferror(out) ||
        fcntl(fd, F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_GROW | F_SEAL_SHRINK | F_SEAL_SEAL) < 0)
        return -errno;
    return 0;
}

int page_render(struct page *page, struct totals *totals, uint64_t agent_cpu_ns)
{
    closep(&page->fd);

    CLEANUP(closep) int fd = memfd_create("metrics", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    int result = fd < 0 ? -errno : write_sealed(fd, totals, agent_cpu_ns);

    if (result < 0) {
        log_message("cannot write the metrics page: %s", strerror(-result));
        return result;
    }
    page->fd = take_fd(&fd);
    page->number++;
    return 0;
}
