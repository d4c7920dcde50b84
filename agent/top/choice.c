#include "top/choice.h"

#include <errno.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/memory.h"

#define PID_SEPARATORS "," TEXT_SPACES

static int compare_pids(const void *a, const void *b)
{
    uint32_t left = *(const uint32_t *)a, right = *(const uint32_t *)b;

    return (left > right) - (left < right);
}

int choice_parse_pids(void *target, const char *text, struct error *error)
{
    struct pid_list *pids = target;
    CLEANUP(freep) char *copy = memory_copy_string(text);
    char *rest, *word = strtok_r(copy, PID_SEPARATORS, &rest);

    do {
        pid_t pid;

        if (!word || option_pid(&pid, word, error) < 0)
            return error_set(error, EINVAL, "'%s' is not a list of pids, such as 812,4410", text);
        if (pids->count == ARRAY_SIZE(pids->items))
            return error_set(error, E2BIG, "more than %zu pids; try --cgroup or --filter",
                             pids->count);
        pids->items[pids->count++] = (uint32_t)pid;
    } while ((word = strtok_r(nullptr, PID_SEPARATORS, &rest)));
    qsort(pids->items, pids->count, sizeof(*pids->items), compare_pids);
    return 0;
}

/* What follows `ancestor` in `path`, or NULL if it is not there or below. */
static const char *below(const char *path, const char *ancestor)
{
    size_t length = strlen(ancestor);

    return strncmp(path, ancestor, length) == 0 && strchr("/", path[length]) ? path + length
                                                                             : nullptr;
}

int choice_parse_cgroup(void *target, const char *text, struct error *error)
{
    const char *path = below(text, "/sys/fs/cgroup/unified") ?: below(text, "/sys/fs/cgroup") ?: text;
    char *clean = target;

    if (!*text || strlen(path) > 1022)
        return error_set(error, EINVAL, "needs a path of 1 to 1,022 bytes, such as /system.slice");
    clean[0] = '/';
    text_clean(clean + 1, path + strspn(path, "/"), SIZE_MAX);
    for (char *end = strchr(clean, '\0'); end > clean && end[-1] == '/';)
        *--end = '\0';
    return 0;
}

bool choice_is_everything(const struct choice *choice)
{
    return !choice->pids.count && !choice->cgroup[0] && !choice->descendants;
}

bool choice_includes(const struct choice *choice, const struct snapshot *snapshot,
                     const struct snapshot_row *row)
{
    if (choice->descendants && !(row->flags & ROW_DESCENDANT))
        return false;
    if (choice->cgroup[0] && !below(snapshot_cgroup(snapshot, row), choice->cgroup))
        return false;
    return !choice->pids.count || bsearch(&row->pid, choice->pids.items, choice->pids.count,
                                          sizeof(row->pid), compare_pids);
}
