#include "event/name.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"

#define BUILT_IN "cpu_seconds|wait_seconds|estimated_seconds|context_switches|page_faults"
#define FAMILIES "seconds|overflows|info|active"

/* Words that `promtool check metrics` rejects inside a name. */
#define ABBREVIATED_UNITS "s|ms|us|ns|sec|b|kb|mb|gb|tb|pb|m|h|d"
#define METRIC_TYPES "counter|gauge|histogram|summary"
#define BASE_UNITS "amperes|bytes|celsius|grams|joules|kelvin|meters|metres|seconds|volts"
#define OTHER_UNITS                                                                                \
    "minutes|hours|days|weeks|kelvins|fahrenheit|rankine|inches|yards|miles|bits|calories|"        \
    "pounds|ounces"
#define UNIT_PREFIXES                                                                              \
    "pico|nano|micro|milli|centi|deci|deca|hecto|kilo|kibi|mega|mibi|mebi|giga|gibi|tera|tebi|"    \
    "peta|pebi"

constexpr int DRAFT_SIZE = 2 * EVENT_SPEC_SIZE;

static bool fails_lint(const char *word)
{
    char prefix[8];

    for (size_t length = 1; length < sizeof(prefix) && word[length - 1]; length++) {
        snprintf(prefix, sizeof(prefix), "%.*s", (int)length, word);
        if (text_is_one_of(prefix, UNIT_PREFIXES) &&
            text_is_one_of(word + length, BASE_UNITS "|" OTHER_UNITS))
            return true;
    }
    return text_is_one_of(word, ABBREVIATED_UNITS "|" METRIC_TYPES "|" OTHER_UNITS);
}

static void to_snake_case(char name[DRAFT_SIZE], const char *text)
{
    size_t length = 0;
    bool apart = false;

    for (; *text && length < DRAFT_SIZE - 2; text++) {
        if (!isascii(*text) || !isalnum((unsigned char)*text)) {
            apart = length > 0;
            continue;
        }
        if (apart)
            name[length++] = '_';
        name[length++] = (char)tolower((unsigned char)*text);
        apart = false;
    }
    name[length] = '\0';
}

/* The first word of `name` that the lint rejects, copied to `word`; or NULL. */
static char *find_rejected_word(char *name, char word[DRAFT_SIZE])
{
    for (char *at = name; *(at += strspn(at, "_")); at += strlen(word)) {
        snprintf(word, DRAFT_SIZE, "%.*s", (int)strcspn(at, "_"), at);
        if (fails_lint(word))
            return at;
    }
    return nullptr;
}

/* Vendors did not name their events for Prometheus: idq.ms_uops becomes idq_msuops. */
static void join_rejected_words(char *name)
{
    char word[DRAFT_SIZE];

    for (char *at; (at = find_rejected_word(name, word));) {
        char *gap = strchr(at, '_') ?: strrchr(name, '_');

        if (!gap)
            return;
        memmove(gap, gap + 1, strlen(gap));
    }
}

static void append_modifiers(char name[DRAFT_SIZE], const struct event *event)
{
    if (event->exclude_user || event->exclude_kernel)
        text_append(name, DRAFT_SIZE, "%s%s%s", event->exclude_user ? "" : "_user",
                    event->exclude_kernel ? "" : "_kernel", event->exclude_hv ? "" : "_hypervisor");
    text_append(name, DRAFT_SIZE, "%s%s%s", event->exclude_host ? "_guest" : "",
                event->exclude_guest ? "_host" : "", event->exclude_idle ? "_nonidle" : "");
}

static int check(char *name, const struct event *event, struct error *error)
{
    char word[DRAFT_SIZE];

    if (text_is_one_of(name, BUILT_IN "|" FAMILIES))
        return error_set(error, EEXIST, "the name '%s' belongs to one of our own metrics", name);
    if (find_rejected_word(name, word))
        return error_set(error, EINVAL,
                         "Prometheus reads the '%s' in the name '%s' as a unit or a metric type",
                         word, name);
    /* A gauge has no _total to hide its last word. */
    if (event->gauge &&
        text_is_one_of((strrchr(name, '_') ?: name - 1) + 1, "total|count|sum|bucket"))
        return error_set(error, EINVAL, "Prometheus keeps the ending of '%s' for counters", name);
    if (strlen(name) >= EVENT_NAME_SIZE)
        return error_set(error, ENAMETOOLONG, "its name would be longer than %d characters",
                         EVENT_NAME_SIZE - 1);
    return 0;
}

int name_assign(struct event *event, const char *chosen, const char *derived, const char *unit,
                enum event_use use, struct error *error)
{
    char name[DRAFT_SIZE], ending[EVENT_NAME_SIZE] = "";

    to_snake_case(name, chosen ?: derived);
    if (!name[0])
        return error_set(error, EINVAL,
                         "the term 'name' needs a letter or a digit, as in name=l3_miss");
    if (!chosen) {
        join_rejected_words(name);
        append_modifiers(name, event);
    }
    if (unit)
        text_append(ending, sizeof(ending), "_%s", unit);
    if (!text_ends_with(name, ending))
        text_append(name, sizeof(name), "%s", ending);

    int result = use != EVENTS_ACCOUNTED && name_is_built_in(name) ? 0 : check(name, event, error);

    if (result < 0)
        text_append(error->text, sizeof(error->text), "; choose another with a name= term");
    else
        text_copy(event->name, sizeof(event->name), name);
    return result;
}

bool name_is_built_in(const char *text)
{
    char name[DRAFT_SIZE];

    to_snake_case(name, text);
    return text_consists_of(text, TEXT_WORD_CHARACTERS) &&
           text_is_one_of(name, BUILT_IN "|cs|faults");
}
