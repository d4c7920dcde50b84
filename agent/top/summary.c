#include "top/summary.h"

#include <math.h>
#include <stdarg.h>

void summary_begin(struct summary *summary, int width)
{
    summary->count = summary->first_warning = 0;
    summary->width = width;
    line_clear(&summary->lines[0]);
}

void summary_break(struct summary *summary)
{
    if (summary->count < SUMMARY_LINES && summary->lines[summary->count].length)
        summary->count++;
    line_clear(&summary->lines[summary->count]);
}

void summary_add(struct summary *summary, const char *format, ...)
{
    char text[512];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof(text), format, arguments);
    va_end(arguments);
    if (summary->lines[summary->count].width + 2 + line_width_of(text) > summary->width)
        summary_break(summary);

    struct line *line = &summary->lines[summary->count];

    line_add(line, line->length ? ", " : "");
    line_add_start(line, text, summary->width - line->width);
}

/* Without the trade marks and the nominal clock rate, which cost a third of a line. */
static void shorten_model(char *to, const char *from)
{
    static const char *const fillers[] = {"(R)", "(TM)", " CPU", " Processor"};

    while (*from && strncmp(from, " @ ", 3) != 0) {
        size_t skipped = 0;

        for (size_t i = 0; i < ARRAY_SIZE(fillers); i++)
            if (strncmp(from, fillers[i], strlen(fillers[i])) == 0)
                skipped = strlen(fillers[i]);
        if (!skipped)
            *to++ = *from++;
        from += skipped;
    }
    *to = '\0';
}

void summary_add_machine(struct summary *summary, const struct frame *frame, const char *agent)
{
    char model[CPU_MODEL_SIZE];
    uint32_t unwatched = cpu_list_count(&frame->unwatched);

    shorten_model(model, frame->model);
    if (model[0])
        summary_add(summary, "%s", model);
    if (unwatched)
        summary_add(summary, "%u of %u CPUs", frame->cpu_count, frame->cpu_count + unwatched);
    else
        summary_add(summary, "%u CPU%s", frame->cpu_count, frame->cpu_count == 1 ? "" : "s");
    summary_add(summary, "%s %s%s", figure_time(frame_seconds(frame)).text,
                agent ? "from the agent at " : "counted by pmu-top", agent ?: "");
    summary_break(summary);
}

static void add_figures(struct summary *summary, const struct frame *frame)
{
    const struct tally *busy = tally_in(frame->busy);
    double seconds = frame_seconds(frame), waiting = tally_value(frame, busy, COLUMN_WAIT_TIME);
    double share = tally_value(frame, busy, COLUMN_CPU_TIME) / seconds / frame->cpu_count;
    struct fields fields;

    /* The kernel's figure for a running task is up to a tick old at either end of the frame. */
    summary_add(summary, "%s: %s%% busy",
                cpu_list_count(&frame->unwatched) ? "Watched CPUs" : "Machine",
                figure_percent(fmin(share, 1)).text);
    if (!isnan(waiting))
        summary_add(summary, "%.1f waiting", waiting / seconds);
    fields_make(&fields, frame, BY_CPU, false);
    for (const struct field *field = fields.items; field < fields.items + fields.count; field++)
        if (field->kind == FIELD_RATIO)
            summary_add(summary, "%s %s", field->heading, field_figure(field, frame, busy).text);
    summary_add(summary, "%s switches/s",
                figure_count(tally_value(frame, busy, COLUMN_SWITCHES) / seconds).text);
    summary_add_uncore(summary, frame, false);
}

void summary_add_uncore(struct summary *summary, const struct frame *frame, bool totals)
{
    for (size_t i = 0; i < frame->uncore_count; i++) {
        const struct frame_uncore *uncore = &frame->uncore[i];
        bool rate = !totals && !uncore->gauge;

        if (uncore->whole)
            summary_add(summary, "%s %s%s%s",
                        figure_ratio(uncore->value / (rate ? frame_seconds(frame) : 1)).text,
                        uncore->name, rate ? "/s" : "", totals ? " machine-wide" : "");
    }
}

static void add_uncounted(struct summary *summary, const struct frame *frame, bool silent,
                          const char *label)
{
    for (size_t i = COLUMN_FIRST_EVENT; i < frame->column_count; i++) {
        if (frame->columns[i].available || frame->columns[i].silent != silent)
            continue;
        summary_add(summary, "%s%s", label, frame->columns[i].spec);
        label = "";
    }
    summary_break(summary);
}

void summary_add_warnings(struct summary *summary, const struct frame *frame)
{
    uint32_t unwatched = cpu_list_count(&frame->unwatched);
    const char *label = "Losses: ";

    summary_break(summary);
    summary->first_warning = summary->count;
    if (unwatched)
        summary_add(summary, "Not watched (see --cpus): CPU%s %s", unwatched == 1 ? "" : "s",
                    cpu_list_format(&frame->unwatched).text);
    summary_break(summary);
    add_uncounted(summary, frame, false, "Not counted (paused, or no counter free): ");
    add_uncounted(summary, frame, true,
                  "Not counted (stays at zero, as if a hypervisor filters it): ");
    for (size_t i = 0; i < LOSS_REASON_COUNT; i++) {
        /* What a missed switch hid is recovered, and the rows concerned are marked. */
        if (!frame->lost[i] || i == LOSS_MISSED_SWITCH || i == LOSS_UNSAMPLED)
            continue;
        summary_add(summary, "%s%s %s", label, figure_count((double)frame->lost[i]).text,
                    loss_reason_names[i]);
        label = "";
    }
    summary_break(summary);
}

void summary_add_all(struct summary *summary, const struct frame *frame, const char *agent,
                     const struct choice *choice)
{
    summary_add_machine(summary, frame, agent);
    add_figures(summary, frame);
    summary_break(summary);
    summary_add(summary, "%u %sprocess%s ran", frame->processes,
                choice_is_everything(choice) ? "" : "chosen ", frame->processes == 1 ? "" : "es");
    summary_add(summary, "%u started", frame->started);
    summary_add(summary, "%u ended", frame->ended);
    if (frame->column_count == COLUMN_FIRST_EVENT)
        summary_add(summary, "no hardware counters");

    summary_add_warnings(summary, frame);
}
