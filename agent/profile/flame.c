/* A flame graph as one SVG file. Each frame is a nested <svg>, which clips its label and has its
 * width in percent, so the graph fits any window with or without its script. */
#include <sys/param.h>

#include "base/cleanup.h"
#include "profile/report.h"

#define NARROWEST_PERCENT 0.01

constexpr int FRAME_HEIGHT = 18;
constexpr int TOP_MARGIN = 56;
constexpr int BOTTOM_MARGIN = 30;

static const char flame_script[] = {
#embed "flame.js" suffix(, '\0')
};

static const char style[] = "text{font:12px monospace;fill:#111}#title{font:bold 16px sans-serif}"
                            "#search,.frame{cursor:pointer}#search{text-decoration:underline}"
                            ".frame rect{stroke:#fff;stroke-width:.6}.frame:hover rect{stroke:#111}"
                            ".found rect{fill:#d9f}.caller{opacity:.55}.hidden{display:none}";

struct graph {
    const struct profile_report *report;
    FILE *out; /* NULL while it is only measured */
    uint64_t total;
    uint32_t levels;
};

/* Names are valid UTF-8 without control characters; XML also forbids U+FFFE and U+FFFF. */
static void write_text(const char *text, FILE *out)
{
    for (; *text; text++) {
        if (strchr("<>&", *text)) {
            fputs(*text == '<' ? "&lt;" : *text == '>' ? "&gt;" : "&amp;", out);
        } else if (strncmp(text, "\xEF\xBF\xBE", 3) == 0 || strncmp(text, "\xEF\xBF\xBF", 3) == 0) {
            fputs("\uFFFD", out);
            text += 2;
        } else {
            putc_unlocked(*text, out);
        }
    }
}

/* Processes are grey, user code is warm and the kernel is blue. A name keeps its shade. */
static void write_colour(const struct function *function, FILE *out)
{
    unsigned hash;

    if (!function) {
        fputs("#d4d4d4", out);
        return;
    }
    HASH_VALUE(function->name, strlen(function->name), hash);
    fprintf(out, "hsl(%u,%u%%,%u%%)", (function->kernel ? 190 : 10) + hash % 36,
            function->kernel ? 60 : 90, 64 + (hash >> 8) % 12);
}

static void write_frame(const struct graph *graph, const char *name,
                        const struct function *function, uint32_t row, uint64_t left,
                        const struct sample_counts *counts)
{
    const struct profile_plan *plan = graph->report->plan;
    double share = percent_of(counts->weight, graph->total);
    FILE *out = graph->out;

    fprintf(out,
            "<svg class=\"frame\" x=\"%.6f%%\" y=\"%u\" width=\"%.6f%%\" height=\"%d\"><title>",
            percent_of(left, graph->total), TOP_MARGIN + (graph->levels - row) * FRAME_HEIGHT,
            share, FRAME_HEIGHT);
    write_text(name, out);
    fprintf(out, " (%llu samples, %.2f%%", counts->samples, share);
    for (uint32_t i = 0; i < plan->event_count; i++) {
        fprintf(out, ", %s ", amount_of(plan->events[i], count_of(counts, i)).text);
        write_text(plan->events[i]->spec, out);
    }
    fputs(")</title><rect width=\"100%\" height=\"17\" fill=\"", out);
    write_colour(function, out);
    fputs("\"/><text x=\"4\" y=\"13\">", out);
    write_text(name, out);
    fputs("</text></svg>\n", out);
}

/* The rows have the same names below `level`. */
static void walk(struct graph *graph, const struct folded *row, const struct folded *end,
                 uint32_t level, uint64_t left)
{
    if (row < end && row->stack->depth < level)
        row++;
    while (row < end) {
        const struct folded *first = row;
        const struct function *function = stack_function(first->stack, level);
        struct sample_counts counts = {};

        for (; row < end && stack_compare_level(first->stack, row->stack, level) == 0; row++)
            counts_add(&counts, &row->counts);
        if (percent_of(counts.weight, graph->total) >= NARROWEST_PERCENT) {
            graph->levels = MAX(graph->levels, level + 1);
            if (graph->out)
                write_frame(graph, function ? function->name : first->stack->process, function,
                            level + 1, left, &counts);
            walk(graph, first, row, level + 1, left);
        }
        left += counts.weight;
    }
}

void profile_write_svg(const struct profile_report *report, FILE *out)
{
    size_t count;
    CLEANUP(freep) struct folded *rows = profile_fold(report->profile, &count);
    struct sample_counts all = {};

    for (size_t i = 0; i < count; i++)
        counts_add(&all, &rows[i].counts);

    struct graph graph = {report, .total = all.weight};

    walk(&graph, rows, rows + count, 0, 0);
    graph.out = out;

    uint32_t height = TOP_MARGIN + (graph.levels + 1) * FRAME_HEIGHT + BOTTOM_MARGIN;

    fprintf(out,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"100%%\" height=\"%u\">\n"
            "<style>%s</style>\n<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n"
            "<text id=\"title\" x=\"1%%\" y=\"24\">",
            height, style);
    write_text(report->title, out);
    fprintf(out,
            "</text>\n<text x=\"1%%\" y=\"44\">%llu samples in %.1f s. The kernel is blue. Click a "
            "frame to zoom; Esc resets.</text>\n"
            "<text id=\"search\" x=\"99%%\" y=\"44\" text-anchor=\"end\">Search</text>\n"
            "<text id=\"details\" x=\"1%%\" y=\"%u\"/>\n<svg x=\"1%%\" width=\"98%%\">\n",
            all.samples, (double)report->elapsed_ns / 1e9, height - 10);
    write_frame(&graph, "all", nullptr, 0, 0, &all);
    walk(&graph, rows, rows + count, 0, 0);
    fprintf(out, "</svg>\n<script><![CDATA[\n%s]]></script>\n</svg>\n", flame_script);
}
