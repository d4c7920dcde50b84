/* The parsers of option values. */
#include <errno.h>
#include <math.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/options.h"
#include "base/text.h"

struct unit {
    const char *suffix;
    double factor;
};

/* Whether `text` is `word` in any letter case, with or without spaces around it. */
static bool is_word(const char *text, const char *word)
{
    size_t length = strlen(word);

    text += strspn(text, " \t");
    return strncasecmp(text, word, length) == 0 && !text[length + strspn(text + length, " \t\r")];
}

/* A number times its unit; NAN if it is negative, too large or something else. */
static double parse_quantity(const char *text, const struct unit *units, size_t count)
{
    char *suffix;
    double value = strtod(text, &suffix);

    for (size_t i = 0; suffix != text && i < count; i++)
        if (is_word(suffix, units[i].suffix) && value >= 0 && value * units[i].factor < 0x1p62)
            return value * units[i].factor;
    return NAN;
}

int option_count(void *target, const char *text, struct error *error)
{
    static const struct unit units[] = {{"", 1}, {"k", 1e3}, {"M", 1e6}, {"G", 1e9}};
    double count = parse_quantity(text, units, ARRAY_SIZE(units));

    if (isnan(count) || fabs(count - round(count)) > 1e-4)
        return error_set(error, EINVAL, "'%s' is not a count, such as 200 or 10k", text);
    *(uint64_t *)target = (uint64_t)round(count);
    return 0;
}

int option_pid(void *target, const char *text, struct error *error)
{
    char *end;
    long id = strtol(text, &end, 10);

    if (id <= 0 || id > INT32_MAX || end[strspn(end, TEXT_SPACES)])
        return error_set(error, EINVAL, "'%s' is not one process or thread id", text);
    *(pid_t *)target = (pid_t)id;
    return 0;
}

int option_duration(void *target, const char *text, struct error *error)
{
    static const struct unit units[] = {{"", 1e9},     {"ns", 1},     {"us", 1e3},
                                        {"ms", 1e6},   {"s", 1e9},    {"m", 60e9},
                                        {"min", 60e9}, {"h", 3600e9}, {"d", 86400e9}};
    double ns = parse_quantity(text, units, ARRAY_SIZE(units));

    if (isnan(ns))
        return error_set(error, EINVAL, "'%s' is not a duration, such as 250ms, 2s or 5m", text);
    *(uint64_t *)target = (uint64_t)round(ns);
    return 0;
}

int option_period(void *target, const char *text, struct error *error)
{
    int result = option_duration(target, text, error);

    if (result == 0 && *(uint64_t *)target < NS_PER_MS)
        return error_set(error, ERANGE, "'%s' is too short; the least is 1ms", text);
    return result;
}

int option_flag(void *target, const char *text, struct error *error)
{
    static const char *const names[] = {"no", "yes", "false", "true", "off", "on", "0", "1"};
    int choice = text ? option_choose(names, ARRAY_SIZE(names), text, error) : 1;

    if (choice < 0)
        return choice;
    *(bool *)target = choice % 2;
    return 0;
}

int option_string(void *target, const char *text, struct error *)
{
    *(const char **)target = text;
    return 0;
}

int option_append(void *target, const char *text, struct error *error)
{
    struct option_strings *strings = target;

    if (strings->count == ARRAY_SIZE(strings->items))
        return error_set(error, E2BIG, "given more than %zu times", strings->count);
    strings->items[strings->count++] = text;
    return 0;
}

int option_choose(const char *const *names, size_t count, const char *text, struct error *error)
{
    char known[256] = "";

    for (size_t i = 0; i < count; i++) {
        size_t used = strlen(known);

        if (is_word(text, names[i]))
            return (int)i;
        snprintf(known + used, sizeof(known) - used, "%s%s", i ? ", " : "", names[i]);
    }
    return error_set(error, EINVAL, "'%s' is not one of: %s", text, known);
}
