#include "export/page.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>

#include "base/cleanup.h"
#include "base/log.h"
#include "export/metrics.h"

static int write_sealed(int fd, struct page_layout *layout, struct totals *totals,
                        uint64_t agent_cpu_ns)
{
    char buffer[65536];
    CLEANUP(fclosep) FILE *out = fdopen(dup(fd), "w");

    if (!out)
        return -errno;
    setvbuf(out, buffer, _IOFBF, sizeof(buffer));
    totals_publish(totals);

    struct exposition page = {out, clock_now_ns(), .previous_page_ns = layout->written_ns};

    metrics_write(&page, totals, agent_cpu_ns);

    uint64_t text_size = (uint64_t)ftello(out);

    *layout =
        (struct page_layout){page.written_ns, text_size,
                             roundup(text_size, alignof(struct series_start)), page.starts.count};
    fprintf(out, "%*s", (int)(layout->starts_offset - text_size), "");
    if (page.starts.count)
        fwrite(page.starts.items, sizeof(*page.starts.items), page.starts.count, out);
    free(page.starts.items);
    if (fflush(out) != 0 || ferror(out) ||
        fcntl(fd, F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_GROW | F_SEAL_SHRINK | F_SEAL_SEAL) < 0)
        return -errno;
    return 0;
}

int page_render(struct page *page, struct totals *totals, uint64_t agent_cpu_ns)
{
    closep(&page->fd);

    CLEANUP(closep) int fd = memfd_create("metrics", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    int result = fd < 0 ? -errno : write_sealed(fd, &page->layout, totals, agent_cpu_ns);

    if (result < 0) {
        log_message("cannot write the metrics page: %s", strerror(-result));
        return result;
    }
    page->fd = take_fd(&fd);
    return 0;
}
