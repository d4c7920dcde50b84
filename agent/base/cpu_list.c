#include "base/cpu_list.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/file.h"

uint32_t cpu_list_next(const struct cpu_list *list, uint32_t from)
{
    for (; from < CPU_LIMIT; from = (from / 64 + 1) * 64) {
        uint64_t rest = list->words[from / 64] >> (from % 64);

        if (rest)
            return from + (uint32_t)__builtin_ctzll(rest);
    }
    return CPU_LIMIT;
}

uint32_t cpu_list_count(const struct cpu_list *list)
{
    uint32_t count = 0;

    for (size_t i = 0; i < ARRAY_SIZE(list->words); i++)
        count += (uint32_t)__builtin_popcountll(list->words[i]);
    return count;
}

struct cpu_list_text cpu_list_format(const struct cpu_list *list)
{
    struct cpu_list_text result;
    char *end = result.text;

    *end = '\0';
    for (uint32_t first = 0, last; (first = cpu_list_next(list, first)) < CPU_LIMIT;
         first = last + 1) {
        for (last = first; last + 1 < CPU_LIMIT && cpu_list_has(list, last + 1);)
            last++;
        end += sprintf(end, "%s%u", end > result.text ? "," : "", first);
        if (last > first)
            end += sprintf(end, "-%u", last);
    }
    return result;
}

/* Takes a CPU number and the spaces around it; CPU_LIMIT if there is none. */
static uint32_t take_cpu(const char **text)
{
    char *end;

    *text += strspn(*text, " \t");
    if (!isdigit((unsigned char)**text))
        return CPU_LIMIT;

    unsigned long cpu = strtoul(*text, &end, 10);

    *text = end + strspn(end, " \t");
    return cpu < CPU_LIMIT ? (uint32_t)cpu : CPU_LIMIT;
}

int cpu_list_parse(struct cpu_list *list, const char *text, struct error *error)
{
    *list = (struct cpu_list){};
    for (const char *at = text; *(at += strspn(at, ", \t"));) {
        uint32_t first = take_cpu(&at);
        uint32_t last = first;

        if (*at == '-') {
            at++;
            last = take_cpu(&at);
        }
        if (first > last || last == CPU_LIMIT)
            return error_set(error, EINVAL, "'%s' is not a list of CPUs below %d, such as 0-3,8",
                             text, CPU_LIMIT);
        while (first <= last)
            cpu_list_add(list, first++);
    }
    return 0;
}

int cpu_list_read(struct cpu_list *list, const char *path, struct error *error)
{
    char text[CPU_LIMIT * 3];
    int result = file_read(text, sizeof(text), "%s", path);

    if (result < 0)
        return error_set(error, -result, "cannot read %s: %s", path, strerror(-result));
    return cpu_list_parse(list, text, error);
}
