#include "event/term.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "base/text.h"
#include "event/suggest.h"

#define CONFIG_WORDS "config|config1|config2"

static char *unquote(char *value)
{
    size_t length = strlen(value);

    if (length < 2 || !strchr("'\"", value[0]) || value[length - 1] != value[0])
        return value;
    value[length - 1] = '\0';
    return value + 1;
}

int terms_parse(struct term_list *terms, char *text, struct error *error)
{
    terms->count = 0;
    while (*(text += strspn(text, "," TEXT_SPACES))) {
        char *value = text;

        text += text_span_unquoted(text, ",");
        if (*text)
            *text++ = '\0';

        const char *name = text_trim(strsep(&value, "="));

        if (terms->count == TERM_LIMIT)
            return error_set(error, E2BIG, "more than %d terms", TERM_LIMIT);
        if (!name[0])
            return error_set(error, EINVAL, "the term '=%s' has no name", value);
        if (terms_find(terms, name))
            return error_set(error, EINVAL, "the term '%s' is given twice", name);
        terms->items[terms->count++] =
            (struct term){name, value ? unquote(text_trim(value)) : nullptr};
    }
    return 0;
}

const struct term *terms_find(const struct term_list *terms, const char *name)
{
    for (size_t i = 0; i < terms->count; i++)
        if (strcasecmp(terms->items[i].name, name) == 0)
            return &terms->items[i];
    return nullptr;
}

void terms_remove(struct term_list *terms, const struct term *term)
{
    size_t i = (size_t)(term - terms->items);

    memmove(&terms->items[i], term + 1, (--terms->count - i) * sizeof(*term));
}

bool term_is_field(const struct pmu *pmu, const char *name)
{
    char path[PATH_MAX];

    return text_is_one_of(name, CONFIG_WORDS) || pmu_find_file(pmu, "format", name, path);
}

static void describe_unknown(const struct pmu *pmu, const char *name, struct error *error)
{
    struct suggestions suggestions = {.typed = name};
    CLEANUP(globfree) glob_t paths;
    size_t count = directory_glob(pmu->path, "format/*", &paths);

    error_format(error, "unknown term '%s' (the PMU '%s' takes", name, pmu->name);
    suggestions_consider(&suggestions, "name");
    for (size_t i = 0; i < count; i++) {
        text_append(error->text, sizeof(error->text), " %s,", basename(paths.gl_pathv[i]));
        suggestions_consider(&suggestions, basename(paths.gl_pathv[i]));
    }
    text_append(error->text, sizeof(error->text), " config and name)");
    suggestions_append(&suggestions, "", error);
}

struct field {
    char layout[128]; /* config:0-7,32-35 */
    uint64_t *word;
    uint64_t mask;
};

static int find_field(const struct pmu *pmu, const char *name, struct event_encoding *encoding,
                      struct field *field, struct error *error)
{
    char path[PATH_MAX];
    struct cpu_list bits; /* written in the same notation */

    if (text_is_one_of(name, CONFIG_WORDS)) {
        snprintf(field->layout, sizeof(field->layout), "%s:0-63", name);
    } else if (!pmu_find_file(pmu, "format", name, path)) {
        describe_unknown(pmu, name, error);
        return -EINVAL;
    } else if (file_read(field->layout, sizeof(field->layout), "%s", path) < 0) {
        return error_set(error, EIO, "cannot read %s", path);
    }

    field->word = strncasecmp(field->layout, "config:", 7) == 0    ? &encoding->config
                  : strncasecmp(field->layout, "config1:", 8) == 0 ? &encoding->config1
                  : strncasecmp(field->layout, "config2:", 8) == 0 ? &encoding->config2
                                                                   : nullptr;
    if (!field->word || cpu_list_parse(&bits, strchr(field->layout, ':') + 1, error) < 0 ||
        cpu_list_next(&bits, 64) != CPU_LIMIT)
        return error_set(error, EINVAL,
                         "the term '%s' lies in '%s'; only config, config1 and config2 can be set",
                         name, field->layout);
    field->mask = bits.words[0];
    return 0;
}

/* Decimal or 0x hexadecimal. As in perf, a leading zero does not mean octal. */
static int parse_value(const struct term *term, uint64_t *value, struct error *error)
{
    const char *text = term->value ?: "1";
    char *end;

    errno = 0;
    *value = strtoull(text, &end, strncasecmp(text, "0x", 2) == 0 ? 16 : 10);
    if (!isdigit((unsigned char)text[0]) || *end || errno)
        return error_set(error, EINVAL,
                         "the term '%s' needs a number of at most 64 bits, such as 32 or 0x20, "
                         "not '%s'",
                         term->name, text);
    return 0;
}

static int encode(const struct term *term, const struct pmu *pmu, struct event_encoding *encoding,
                  struct error *error)
{
    struct field field;
    uint64_t value;
    int result = find_field(pmu, term->name, encoding, &field, error);

    if (result < 0 || (result = parse_value(term, &value, error)) < 0)
        return result;

    /* The value's bits fill the field's from the lowest up, across any gap. */
    *field.word &= ~field.mask;
    for (uint64_t rest = field.mask; rest; rest &= rest - 1, value >>= 1)
        *field.word |= value & 1 ? rest & -rest : 0;
    if (value == 0)
        return 0;

    int width = __builtin_popcountll(field.mask);

    return error_set(error, ERANGE,
                     "%s=%s is too wide: on the PMU '%s' that field has %d bit%s (%s), so the "
                     "maximum is 0x%" PRIx64,
                     term->name, term->value, pmu->name, width, width == 1 ? "" : "s", field.layout,
                     (UINT64_C(1) << width) - 1);
}

int terms_encode(const struct term_list *terms, const struct pmu *pmu,
                 struct event_encoding *encoding, struct error *error)
{
    int result = 0;

    /* Whole words go first, so that they do not wipe a field out. */
    for (int whole = 1; whole >= 0; whole--)
        for (size_t i = 0; result == 0 && i < terms->count; i++)
            if (text_is_one_of(terms->items[i].name, CONFIG_WORDS) == whole)
                result = encode(&terms->items[i], pmu, encoding, error);
    return result;
}
