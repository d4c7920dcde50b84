#include "top/field.h"

#include <ctype.h>
#include <math.h>

#include "base/cleanup.h"

static struct field *add(struct fields *fields, enum field_kind kind, size_t index,
                         const char *name, const char *heading)
{
    struct field *field = &fields->items[fields->count++];

    *field = (struct field){.kind = kind, .index = index, .name = name};
    snprintf(field->heading, sizeof(field->heading), "%s", heading);
    return field;
}

/* instructions_user becomes INSTR:u. */
static void abbreviate(char *heading, const char *name)
{
    static const char *const short_forms[][2] = {
        {"instructions", "INSTR"}, {"references", "REFS"}, {"misses", "MISS"},
        {"_user", ":u"},           {"_kernel", ":k"},      {"_seconds", ""},
    };

    while (*name) {
        size_t i = 0, length = 0;

        for (; i < ARRAY_SIZE(short_forms); i++) {
            length = strlen(short_forms[i][0]);
            if (strncmp(name, short_forms[i][0], length) == 0 && strchr("_", name[length]))
                break;
        }
        if (i < ARRAY_SIZE(short_forms)) {
            heading = stpcpy(heading, short_forms[i][1]);
            name += length;
        } else {
            *heading++ = (char)(*name == '_' ? '-' : toupper((unsigned char)*name));
            name++;
        }
    }
    *heading = '\0';
}

static void add_count(struct fields *fields, const struct frame *frame, size_t column, bool totals)
{
    static const char *const built_in[][2] = {
        [COLUMN_CPU_TIME] = {"CPU%", "CPU"},
        [COLUMN_WAIT_TIME] = {"WAIT%", "WAIT"},
        [COLUMN_SWITCHES] = {"SWITCH/s", "SWITCHES"},
        [COLUMN_FAULTS] = {"FAULT/s", "FAULTS"},
    };
    char heading[sizeof(fields->items->heading)];

    if (!frame->columns[column].available)
        return;
    abbreviate(heading, frame->columns[column].name);
    if (!totals)
        memcpy(strchr(heading, '\0'), "/s", sizeof("/s"));
    add(fields, FIELD_COUNT, column, frame->columns[column].name,
        column < COLUMN_FIRST_EVENT ? built_in[column][totals] : heading)
        ->total = totals;
}

void fields_make(struct fields *fields, const struct frame *frame, enum top_scope scope,
                 bool totals)
{
    fields->count = 0;
    if (scope <= BY_THREAD)
        add(fields, FIELD_ID, 0, "pid", "PID");
    if (scope == BY_THREAD)
        add(fields, FIELD_TID, 0, "tid", "TID");
    if (scope == BY_CPU) {
        add(fields, FIELD_ID, 0, "id", "ID");
        add(fields, FIELD_NAME, 0, "state", "STATE");
    } else if (scope == BY_CGROUP) {
        add(fields, FIELD_NAME, 0, "cgroup", "CGROUP");
    } else {
        add(fields, FIELD_NAME, 0, "comm", scope == BY_THREAD ? "THREAD" : "COMM");
    }

    fields->first_figure = fields->count;
    if (scope == BY_COMM || scope == BY_CGROUP)
        add(fields, FIELD_PROCESSES, 0, "processes", "PROCS");
    add_count(fields, frame, COLUMN_CPU_TIME, totals);
    add_count(fields, frame, COLUMN_WAIT_TIME, totals);
    for (size_t i = 0; i < frame->ratio_count; i++) {
        const struct ratio *ratio = &frame->ratios[i];

        if (frame_has_ratio(frame, i))
            add(fields, FIELD_RATIO, i, ratio->name, ratio->heading);
    }
    for (size_t column = COLUMN_FIRST_EVENT; column < frame->column_count; column++)
        add_count(fields, frame, column, totals);
    add_count(fields, frame, COLUMN_SWITCHES, totals);
    add_count(fields, frame, COLUMN_FAULTS, totals);
}

/* Compares letters and digits only, and takes no notice of a final "/s". */
static bool sounds_like(const char *a, const char *b)
{
    for (;; a++, b++) {
        while (*a && !isalnum((unsigned char)*a))
            a += strcasecmp(a, "/s") == 0 ? 2 : 1;
        while (*b && !isalnum((unsigned char)*b))
            b += strcasecmp(b, "/s") == 0 ? 2 : 1;
        if (!*a || tolower((unsigned char)*a) != tolower((unsigned char)*b))
            return !*a && !*b;
    }
}

const struct field *fields_find(const struct fields *fields, const struct frame *frame,
                                const char *text)
{
    static const char *const short_names[COLUMN_FIRST_EVENT] = {"time", "wait", "", "switches",
                                                                "faults"};

    for (size_t i = 0; i < fields->count; i++)
        if (strcmp(fields->items[i].name, text) == 0)
            return &fields->items[i];
    for (size_t i = 0; i < fields->count; i++) {
        const struct field *field = &fields->items[i];
        const char *alias = field->kind == FIELD_NAME ? "name" : field->name;

        if (field->kind == FIELD_COUNT)
            alias = field->index < COLUMN_FIRST_EVENT ? short_names[field->index]
                                                      : frame->columns[field->index].spec;
        if (sounds_like(text, field->name) || sounds_like(text, field->heading) ||
            (*alias && sounds_like(text, alias)))
            return field;
    }
    return nullptr;
}

const struct field *fields_find_sort(const struct fields *fields, const struct frame *frame,
                                     enum top_scope scope, const char *text)
{
    const struct field *field = text ? fields_find(fields, frame, text) : nullptr;

    if (!field && scope != BY_CPU)
        field = fields_find(fields, frame, "cpu_seconds");
    return field ?: &fields->items[0];
}

double field_value(const struct field *field, const struct frame *frame, const struct tally *tally)
{
    if (field->kind == FIELD_PROCESSES)
        return tally->processes;
    if (field->kind == FIELD_RATIO)
        return tally_ratio(frame, tally, field->index);
    return tally_value(frame, tally, field->index) / (field->total ? 1 : frame_seconds(frame));
}

bool field_is_estimate(const struct field *field, const struct frame *frame,
                       const struct tally *tally)
{
    if (field->kind == FIELD_RATIO)
        return tally_is_estimate(tally, frame->ratios[field->index].numerator) ||
               tally_is_estimate(tally, frame->ratios[field->index].denominator);
    return field->kind == FIELD_COUNT && tally_is_estimate(tally, field->index);
}

static struct figure plain_figure(const struct field *field, const struct frame *frame,
                                  double value)
{
    if (field->kind == FIELD_RATIO)
        return figure_ratio(frame->ratios[field->index].share ? 100 * value : value);
    if (field->kind != FIELD_COUNT || frame->columns[field->index].scale != SECONDS_PER_NS)
        return figure_count(value);
    return field->index < COLUMN_FIRST_EVENT && !field->total ? figure_percent(value)
                                                              : figure_time(value);
}

struct figure field_figure(const struct field *field, const struct frame *frame,
                           const struct tally *tally)
{
    double value = field_value(field, frame, tally);
    struct figure figure = {"-"};

    if (!isnan(value))
        snprintf(figure.text, sizeof(figure.text), "%s%.20s",
                 field_is_estimate(field, frame, tally) ? "~" : "",
                 plain_figure(field, frame, value).text);
    return figure;
}
