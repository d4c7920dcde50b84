#include "http/edition.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "export/exposition.h"

/* Prometheus rounds the two points' times to milliseconds, and they must still differ. */
constexpr uint64_t LEAST_GAP_NS = 2 * NS_PER_MS;

/* The first from `from` on that is new to the scraper, or NULL. */
static const struct series_start *next_start(const struct edition *edition, const char *page,
                                             const struct page_layout *layout,
                                             const struct series_start *from)
{
    const struct series_start *starts = (const void *)(page + layout->starts_offset);

    for (from = from ?: starts; from < starts + layout->start_count; from++)
        if (from->first_page_ns > edition->new_after_ns)
            return from;
    return nullptr;
}

bool edition_has_starts(const struct edition *edition, const char *page,
                        const struct page_layout *layout)
{
    return edition->new_after_ns != NOTHING_IS_NEW && next_start(edition, page, layout, nullptr);
}

static void end_with_time(FILE *out, const struct edition *edition, uint64_t time_ns)
{
    uint64_t ms = (time_ns + edition->wall_offset_ns + NS_PER_MS - 1) / NS_PER_MS;

    if (edition->open_metrics)
        fprintf(out, " %" PRIu64 ".%03" PRIu64 "\n", ms / 1000, ms % 1000);
    else
        fprintf(out, " %" PRIu64 "\n", ms);
}

/* `length` leaves out the newline. */
static void write_new_series(FILE *out, const struct edition *edition, const char *line,
                             size_t length, const struct series_start *start)
{
    uint64_t start_ns = MIN(edition->start_ns, edition->now_ns - LEAST_GAP_NS);

    /* Prometheus refuses a point that is much older than its newest. */
    if (start->born_ns && start->born_ns + STARTS_KEPT_NS > start_ns)
        start_ns = MIN(start_ns, start->born_ns);
    fwrite_unlocked(line, 1, (size_t)((const char *)memrchr(line, ' ', length) - line), out);
    value_write(out, start->count, start->scale);
    end_with_time(out, edition, start_ns);
    if (edition->open_metrics) {
        fwrite_unlocked(line, 1, length, out);
        end_with_time(out, edition, edition->now_ns);
    }
}

/* OpenMetrics names a counter's family without the suffix of its samples. */
static void write_family_line(FILE *out, const char *line, size_t length)
{
    static const char suffix[] = "_total";
    const char *name_end = strchr(line + strlen("# TYPE "), ' ');
    const char *cut = name_end - strlen(suffix);

    if (memcmp(cut, suffix, strlen(suffix)) != 0)
        cut = name_end;
    fwrite_unlocked(line, 1, (size_t)(cut - line), out);
    fwrite_unlocked(name_end, 1, (size_t)(line + length + 1 - name_end), out);
}

void edition_write(FILE *out, const struct edition *edition, const char *page,
                   const struct page_layout *layout)
{
    const struct series_start *start = next_start(edition, page, layout, nullptr);
    const char *end = page + layout->text_size, *unwritten = page;
    uint64_t sample = 0;

    for (const char *line = page, *newline; line < end; line = newline + 1) {
        newline = memchr(line, '\n', (size_t)(end - line));

        bool is_comment = *line == '#';
        bool is_new = !is_comment && start && start->sample == sample;

        sample += !is_comment;
        if (!is_new && !(is_comment && edition->open_metrics))
            continue;
        fwrite_unlocked(unwritten, 1, (size_t)(line - unwritten), out);
        unwritten = newline + 1;
        if (is_new) {
            write_new_series(out, edition, line, (size_t)(newline - line), start);
            start = next_start(edition, page, layout, start + 1);
        } else {
            write_family_line(out, line, (size_t)(newline - line));
        }
    }
    fwrite_unlocked(unwritten, 1, (size_t)(end - unwritten), out);
    if (edition->open_metrics)
        fputs("# EOF\n", out);
}
