#include "service/config_file.h"

#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <ini.h>

#include "base/cleanup.h"
#include "base/hash.h"
#include "counter/topology.h"

constexpr int LINE_LIMIT = 65536;
constexpr int LINE_COUNT_LIMIT = 10000;
constexpr int SECTION_LIMIT = 49; /* inih cuts the names of sections here */

struct config_entry {
    const struct option_spec *spec;
    char *section, *value;
    int line;
    struct config_entry *next;
};

struct reading {
    struct config_file *file;
    struct option_index *index;
    FILE *stream;
    int line;
    struct cpu_description *cpus; /* read at the first section */
    struct error *error;
    int result;
};

static bool has_bare_return(const char *line)
{
    line = strchrnul(line, '\r');
    return line[strspn(line, "\r\n")] != '\0';
}

static char *read_line(char *line, int size, void *context)
{
    struct reading *reading = context;

    if (!fgets(line, size, reading->stream))
        return nullptr;
    if (++reading->line > LINE_COUNT_LIMIT)
        reading->result = error_set(reading->error, EFBIG, "the file has too many lines");
    else if (!strchr(line, '\n') && !feof(reading->stream))
        reading->result = error_set(reading->error, EINVAL,
                                    "the line is not UTF-8 text of less than %d bytes", LINE_LIMIT);
    else if (has_bare_return(line))
        reading->result = error_set(reading->error, EINVAL,
                                    "lines end in CR alone; save the file with LF or CRLF");
    return reading->result < 0 ? nullptr : line;
}

static char *trim(char *text, const char *around)
{
    char *end = strchr(text += strspn(text, around), '\0');

    while (end > text && strchr(around, end[-1]))
        *--end = '\0';
    return text;
}

/* 1 if the section is for this machine, 0 if it is for another, or a negative errno. */
static int section_applies(struct reading *reading, const char *section)
{
    char kind[16] = "", glob[SECTION_LIMIT + 1] = "";

    if (strlen(section) >= SECTION_LIMIT)
        return error_set(reading->error, EINVAL, "a section's name has at most %d bytes; use *",
                         SECTION_LIMIT - 1);
    sscanf(section, " %15[^: ] :%49[^\n]", kind, glob);
    if (!glob[0] && (!kind[0] || strcasecmp(kind, "pmu-agent") == 0))
        return 1;
    if (strcasecmp(kind, "cpu") != 0 || !glob[0])
        return error_set(reading->error, EINVAL,
                         "unknown section [%s]; the sections are [pmu-agent] and [cpu:GLOB]",
                         section);
    if (!reading->cpus) {
        reading->cpus = memory_new(CPU_LIMIT, sizeof(*reading->cpus));
        topology_describe(reading->cpus, CPU_LIMIT);
    }

    const char *pattern = trim(glob, " \t");

    for (uint32_t cpu = 0; cpu < CPU_LIMIT; cpu++)
        if (reading->cpus[cpu].model[0] &&
            fnmatch(pattern, reading->cpus[cpu].model, FNM_CASEFOLD) == 0)
            return 1;
    return 0;
}

static const struct option_spec *find_option(const struct reading *reading, const char *key)
{
    static const char *const command_line_only[] = {"config", "help", "version"};
    char name[64];

    snprintf(name, sizeof(name), "%s", key + strspn(key, "-"));
    for (char *at = name; *at; at++)
        *at = (char)(*at == '_' ? '-' : tolower((unsigned char)*at));
    for (size_t i = 0; i < ARRAY_SIZE(command_line_only); i++)
        if (strcmp(name, command_line_only[i]) == 0)
            return nullptr;
    return options_find(reading->index, name);
}

static char *copy_unquoted(const char *value)
{
    size_t length = strlen(value);
    bool quoted = length >= 2 && strchr("\"'", value[0]) && value[length - 1] == value[0];
    char *copy = memory_copy_string(value + quoted);

    copy[length - (quoted ? 2 : 0)] = '\0';
    return copy;
}

static int take_entry(struct reading *reading, const char *section, const char *key,
                      const char *value)
{
    const struct option_spec *spec = find_option(reading, key);
    int applies = section_applies(reading, section);
    struct config_entry *entry;

    if (applies < 0)
        return applies;
    if (!spec)
        return error_set(reading->error, EINVAL,
                         "unknown key '%.64s'; the keys are the long options of --help", key);
    if (spec->value_name && (!value || !value[0]))
        return error_set(reading->error, EINVAL, "%s needs a value", spec->name);
    if (!applies)
        return 0;
    for (entry = reading->file->entries; entry; entry = entry->next)
        if (entry->spec == spec && spec->parse != option_append && !strcmp(entry->section, section))
            return error_set(reading->error, EINVAL, "%s was already set on line %d", spec->name,
                             entry->line);

    entry = memory_new(1, sizeof(*entry));
    *entry = (struct config_entry){spec, memory_copy_string(section),
                                   value ? copy_unquoted(value) : nullptr, reading->line, nullptr};
    LL_PREPEND(reading->file->entries, entry);

    int result = options_supply(reading->index, spec, entry->value, reading->error);

    if (result < 0)
        error_prefix(reading->error, "%s", spec->name);
    return result;
}

static int handle_entry(void *context, const char *section, const char *key, const char *value)
{
    struct reading *reading = context;

    reading->result = take_entry(reading, section, key, value);
    return reading->result >= 0;
}

int config_file_apply(void *context, struct option_index *index, struct error *error)
{
    static char comment_starts[] = ";#";
    struct config_file *file = context;

    if (!file->path)
        return 0;

    CLEANUP(fclosep) FILE *stream = fopen(file->path, "re");
    struct reading reading = {.file = file, .index = index, .stream = stream, .error = error};

    ini_max_line = LINE_LIMIT;
    ini_allow_multiline = false; /* so that keys may be indented */
    ini_allow_no_value = ini_stop_on_first_error = true;
    ini_inline_comment_prefixes = comment_starts;

    int bad_line = stream ? ini_parse_stream(read_line, &reading, handle_entry, &reading) : 0;

    if (!stream || ferror(stream))
        reading.result = error_set(error, errno, "cannot read it: %m");
    else if (bad_line && reading.result >= 0)
        reading.result = error_set(error, EINVAL, "expected [SECTION] or KEY = VALUE");
    free(reading.cpus);
    if (reading.result < 0)
        error_prefix(error, reading.line ? "%s:%d" : "%s", file->path, reading.line);
    return reading.result;
}

void config_file_destroy(struct config_file *file)
{
    for (struct config_entry *entry; (entry = file->entries);) {
        file->entries = entry->next;
        free(entry->section);
        free(entry->value);
        free(entry);
    }
}
