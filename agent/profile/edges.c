/* The tables of the hottest and the most mispredicted branches. */
#include <inttypes.h>

#include "base/cleanup.h"
#include "profile/report.h"

struct edge {
    const struct place *from, *to;
    uint64_t taken, mispredicted;
};

static int descending(uint64_t a, uint64_t b)
{
    return (a < b) - (a > b);
}

static int compare_ends(const void *left, const void *right)
{
    const struct edge *a = left, *b = right;

    return descending(b->from->index, a->from->index) ?: descending(b->to->index, a->to->index);
}

static int compare_taken(const void *left, const void *right)
{
    const struct edge *a = left, *b = right;

    return descending(a->taken, b->taken) ?: compare_ends(a, b);
}

static int compare_mispredicted(const void *left, const void *right)
{
    const struct edge *a = left, *b = right;

    return descending(a->mispredicted, b->mispredicted) ?: compare_taken(a, b);
}

/* Processes that run one file share its edges. */
static size_t gather(const struct profile *profile, struct edge *edges, struct edge *sum)
{
    size_t all = 0, count = 0;

    for (const struct stack *stack = profile->edges; stack; stack = stack->hh.next)
        edges[all++] = (struct edge){stack->places[EDGE_FROM], stack->places[EDGE_TO],
                                     stack->counts.samples, stack->counts.mispredicted};
    qsort(edges, all, sizeof(*edges), compare_ends);
    for (size_t i = 0; i < all; i++) {
        sum->taken += edges[i].taken;
        sum->mispredicted += edges[i].mispredicted;
        if (count && compare_ends(&edges[count - 1], &edges[i]) == 0) {
            edges[count - 1].taken += edges[i].taken;
            edges[count - 1].mispredicted += edges[i].mispredicted;
        } else {
            edges[count++] = edges[i];
        }
    }
    return count;
}

static void write_heading(const char *title, uint64_t records, FILE *out)
{
    fprintf(out, "\n%s, of %" PRIu64 " records\n SHARE     TAKEN    MISSED   MISS%%  FROM -> TO\n",
            title, records);
}

static void write_edge(const struct edge *edge, double share, FILE *out)
{
    fprintf(out,
            "%5.1f%%  %8" PRIu64 "  %8" PRIu64 "  %5.1f%%  %s+0x%" PRIx64 " -> %s+0x%" PRIx64 "\n",
            share, edge->taken, edge->mispredicted, percent_of(edge->mispredicted, edge->taken),
            edge->from->function->name, edge->from->into, edge->to->function->name, edge->to->into);
}

void profile_write_edges(const struct profile_report *report, FILE *out)
{
    CLEANUP(freep)
    struct edge *edges = memory_new(HASH_COUNT(report->profile->edges), sizeof(*edges));
    struct edge sum = {};
    size_t count = gather(report->profile, edges, &sum);
    size_t shown = report->row_limit && report->row_limit < count ? report->row_limit : count;

    qsort(edges, count, sizeof(*edges), compare_taken);
    write_heading("Hottest branches", sum.taken, out);
    for (size_t i = 0; i < shown; i++)
        write_edge(&edges[i], percent_of(edges[i].taken, sum.taken), out);

    qsort(edges, count, sizeof(*edges), compare_mispredicted);
    write_heading("Most mispredicted branches", sum.mispredicted, out);
    for (size_t i = 0; i < shown && edges[i].mispredicted; i++)
        write_edge(&edges[i], percent_of(edges[i].mispredicted, sum.mispredicted), out);
}
