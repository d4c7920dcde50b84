#include "export/exposition.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

constexpr int NS_DIGITS = 9;
constexpr int TOTAL_DIGITS = 39;

/* Writes at most two bytes for each one, and returns the end. */
static char *escape(char *to, const char *text, bool quoted)
{
    for (; *text; text++) {
        if (*text == '\\' || *text == '\n' || (*text == '"' && quoted))
            *to++ = '\\';
        *to++ = (char)(*text == '\n' ? 'n' : *text);
    }
    *to = '\0';
    return to;
}

struct family family_begin(struct exposition *page, const char *help, const char *name_format, ...)
{
    struct family family = {.page = page};
    char escaped[2 * sizeof((struct snapshot_column){}.help)];
    va_list arguments;

    va_start(arguments, name_format);
    vsnprintf(family.name, sizeof(family.name), name_format, arguments);
    va_end(arguments);
    family.name_length = strlen(family.name);
    escape(escaped, help, false);
    fprintf(page->out, "# HELP %s %s\n# TYPE %s %s\n", family.name, escaped, family.name,
            strcmp(strrchr(family.name, '_'), "_total") == 0 ? "counter" : "gauge");
    return family;
}

/* printf has no 128-bit conversion. Writes backwards from `end`, and returns the start. */
static char *format_total(char *end, total_t total, int decimals)
{
    int digits = 0;

    do {
        bool wide = total > UINT64_MAX;

        *--end = (char)('0' + (wide ? (int)(total % 10) : (int)((uint64_t)total % 10)));
        total = wide ? total / 10 : (uint64_t)total / 10;
        if (++digits == decimals)
            *--end = '.';
    } while (total || digits <= decimals);
    return end;
}

static void write_real(FILE *out, double value)
{
    fprintf(out, " %.17g", value);
}

void value_write(FILE *out, total_t count, double scale)
{
    char text[TOTAL_DIGITS + sizeof(" .")];
    char *end = text + sizeof(text);

    if (scale != 1 && scale != SECONDS_PER_NS) {
        write_real(out, (double)count * scale);
        return;
    }

    char *start = format_total(end, count, scale == 1 ? 0 : NS_DIGITS) - 1;

    *start = ' ';
    fwrite_unlocked(start, 1, (size_t)(end - start), out);
}

static FILE *begin_sample(const struct family *family, const char *labels)
{
    FILE *out = family->page->out;

    family->page->samples++;
    fwrite_unlocked(family->name, 1, family->name_length, out);
    fputs_unlocked(labels, out);
    return out;
}

void family_write_real(const struct family *family, const char *labels, double value)
{
    write_real(begin_sample(family, labels), value);
    putc_unlocked('\n', family->page->out);
}

void family_write(const struct family *family, const char *labels, total_t count, double scale)
{
    value_write(begin_sample(family, labels), count, scale);
    putc_unlocked('\n', family->page->out);
}

void family_write_tracked(const struct family *family, const char *labels,
                          struct tracked_total *total, double scale, uint64_t born_ns)
{
    struct exposition *page = family->page;

    if (!total->last_ns || total->last_ns != page->previous_page_ns) {
        total->first_ns = page->written_ns;
        total->start = total->shown;
    }
    total->last_ns = page->written_ns;
    total->shown = total->value;
    if (page->written_ns - total->first_ns < STARTS_KEPT_NS)
        *vector_extend(&page->starts, 1) =
            (struct series_start){total->start, scale, total->first_ns, born_ns, page->samples};
    family_write(family, labels, total->value, scale);
}

char *labels_format(const char *name, ...)
{
    size_t length = 0, capacity = 0;
    char *labels = nullptr;
    va_list arguments;

    va_start(arguments, name);
    do {
        const char *value = va_arg(arguments, const char *);

        labels = memory_grow(labels, &capacity,
                             length + strlen(name) + 2 * strlen(value) + sizeof("{=\"\"}"), 1);
        labels[length] = length ? ',' : '{';

        char *end = escape(stpcpy(stpcpy(labels + length + 1, name), "=\""), value, true);

        length = (size_t)(stpcpy(end, "\"}") - labels) - 1;
    } while ((name = va_arg(arguments, const char *)));
    va_end(arguments);
    return labels;
}

char *labels_add(const char *labels, const char *name, const char *value)
{
    char *pair = labels_format(name, value, nullptr);
    char *all = memory_new(strlen(labels) + strlen(pair), 1);
    char *brace = stpcpy(all, labels) - 1;

    stpcpy(brace, pair);
    *brace = ',';
    free(pair);
    return all;
}

struct number_text number_text(uint32_t number)
{
    struct number_text result;

    snprintf(result.text, sizeof(result.text), "%u", number);
    return result;
}
