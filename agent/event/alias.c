#include "event/alias.h"

#include <errno.h>
#include <locale.h>
#include <math.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "base/text.h"

static const struct {
    const char *spellings, *base;
    double factor;
} units[] = {
    {"Joules|J", "joules", 1},
    {"mJ", "joules", 1e-3},
    {"uJ", "joules", 1e-6},
    {"Bytes|B", "bytes", 1},
    {"KiB", "bytes", 0x1p10},
    {"MiB", "bytes", 0x1p20},
    {"GiB", "bytes", 0x1p30},
    {"KB", "bytes", 1e3},
    {"MB", "bytes", 1e6},
    {"GB", "bytes", 1e9},
    {"seconds|sec|s", "seconds", 1},
    {"msec|ms", "seconds", 1e-3},
    {"usec|us", "seconds", 1e-6},
    {"nsec|ns", "seconds", 1e-9},
    {"Watts|W", "watts", 1},
    {"mWatts", "watts", 1e-3},
    {"C", "celsius", 1},
};

/* NAME.scale and its like describe the event NAME. */
static bool is_event_file(const char *name)
{
    const char *dot = strrchr(name, '.');

    return !dot || !text_is_one_of(dot + 1, "scale|unit|snapshot|per-pkg");
}

/* The program that uses us may have a locale with a decimal comma. */
static double parse_scale(const char *text)
{
    locale_t plain = newlocale(LC_ALL_MASK, "C", nullptr);
    char *end;

    if (!plain)
        return NAN;

    double scale = strtod_l(text, &end, plain);

    freelocale(plain);
    return *end ? NAN : scale;
}

static int read_alias(const char *path, struct alias *alias, struct error *error)
{
    char text[128];
    int result;

    *alias = (struct alias){.scale = 1};
    if (file_read(alias->terms, sizeof(alias->terms), "%s", path) < 0)
        return error_set(error, EIO, "cannot read %s", path);
    if ((result = file_read(text, sizeof(text), "%s.scale", path)) != -ENOENT)
        alias->scale = result < 0 ? NAN : parse_scale(text);
    if (!isfinite(alias->scale) || alias->scale <= 0)
        return error_set(error, EIO, "cannot read a positive number from %s.scale", path);
    alias->snapshot = file_read(text, sizeof(text), "%s.snapshot", path) == 0 && text[0] != '0';

    if (file_read(text, sizeof(text), "%s.unit", path) < 0)
        return 0;
    for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
        if (text_is_one_of(text, units[i].spellings)) {
            alias->unit = units[i].base;
            alias->scale *= units[i].factor;
        }
    }
    return 0;
}

int alias_find(const struct pmu *pmu, const char *name, struct alias *alias, struct error *error)
{
    char path[PATH_MAX];

    if (!is_event_file(name) || !pmu_find_file(pmu, "events", name, path))
        return 0;
    return read_alias(path, alias, error) ?: 1;
}

int alias_encode(const struct alias *alias, const struct term_list *given, const struct pmu *pmu,
                 struct event_encoding *encoding, struct error *error)
{
    struct alias copy = *alias;
    struct term_list terms;
    int result = terms_parse(&terms, copy.terms, error);

    for (size_t i = 0; result == 0 && i < terms.count; i++) {
        struct term *term = &terms.items[i];

        if (!term->value || strcmp(term->value, "?") != 0)
            continue;
        if (!terms_find(given, term->name))
            return error_set(error, EINVAL, "it needs a value for the term '%s', as in %s=0",
                             term->name, term->name);
        term->value = "0";
    }
    return result ?: terms_encode(&terms, pmu, encoding, error);
}

void alias_visit_all(const struct pmu *pmu, event_visitor *visit, void *context)
{
    CLEANUP(globfree) glob_t paths;
    size_t count = directory_glob(pmu->path, "events/*", &paths);

    for (size_t i = 0; i < count; i++) {
        const char *name = basename(paths.gl_pathv[i]);
        struct alias alias;
        struct error ignored;

        if (!is_event_file(name) || read_alias(paths.gl_pathv[i], &alias, &ignored) < 0)
            continue;
        if (alias.unit)
            text_append(alias.terms, sizeof(alias.terms), ", in %s", alias.unit);
        if (alias.snapshot)
            text_append(alias.terms, sizeof(alias.terms), ", a gauge");
        visit(&(struct event_entry){.name = name, .pmu = pmu->name, .description = alias.terms},
              context);
    }
}
