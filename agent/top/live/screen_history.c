/* Sparklines, with the latest frame on the right. */
#include <math.h>
#include <sys/param.h>

#include "top/live/screen.h"

constexpr int LEVELS = 8;
constexpr int FRAMING_WIDTH = 16; /* of the brackets, the peak and the gap */
constexpr int LEAST_FRAMES = 10;

static double value_at(const struct ledger *ledger, const struct subject *subject, int age,
                       const struct ratio *ratio)
{
    if ((uint64_t)age >= ledger->frame_number)
        return NAN;

    struct sample sample = subject_recall(subject, ledger->frame_number - (uint64_t)age);

    if (!ratio)
        return sample.cpus > 0 ? sample.cpus : NAN;
    if (sample.denominator <= 0)
        return NAN;
    return (ratio->share ? 100 : 1) * ratio->factor * sample.numerator / sample.denominator;
}

/* Of `ratio`, or of CPU time if that is NULL. It is blank where the row did not run. */
static void add_sparkline(struct line *line, const struct ledger *ledger,
                          const struct subject *subject, const struct ratio *ratio, int width)
{
    static const char *const blocks[LEVELS] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    static const char *const letters[LEVELS] = {"_", ".", ":", "-", "=", "+", "*", "#"};
    const char *heading = ratio ? ratio->heading : "CPU%";
    int frames = MIN(HISTORY_FRAMES, width - FRAMING_WIDTH - line_width_of(heading));
    double peak = 0;

    if (frames <= 0)
        return;
    for (int age = 0; age < frames; age++)
        peak = fmax(peak, value_at(ledger, subject, age, ratio));
    line_format(line, "%s [", heading);
    for (int age = frames - 1; age >= 0; age--) {
        double value = value_at(ledger, subject, age, ratio);
        int level = value > 0 ? (int)MIN(value / peak * LEVELS, LEVELS - 1) : 0;

        line_add(line, isnan(value) ? " " : GLYPH(blocks[level], letters[level]));
    }
    line_format(line, "] peak %-5s  ", (ratio ? figure_ratio(peak) : figure_percent(peak)).text);
}

void screen_add_history(struct line *line, const struct ledger *ledger,
                        const struct subject *subject, int width)
{
    const struct frame *frame = &ledger->shown;
    bool with_ratio = frame->ratio_count && frame_has_ratio(frame, 0) &&
                      width >= 2 * (FRAMING_WIDTH + 2 * LEAST_FRAMES);

    add_sparkline(line, ledger, subject, nullptr, with_ratio ? width / 2 : width);
    if (with_ratio)
        add_sparkline(line, ledger, subject, &frame->ratios[0], width / 2);
}
