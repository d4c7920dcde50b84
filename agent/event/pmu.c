#include "event/pmu.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "base/text.h"

#define UNCORE_PREFIX "uncore_"

DEFINE_CLEANUP(DIR *, closedir)

static int compare_naturally(const void *left, const void *right)
{
    return strverscmp(*(char *const *)left, *(char *const *)right);
}

size_t directory_glob(const char *directory, const char *pattern, glob_t *paths)
{
    char escaped[2 * PATH_MAX] = "";

    for (size_t length = 0; *directory && length < PATH_MAX; escaped[length++] = *directory++)
        if (strchr("*?[\\", *directory))
            escaped[length++] = '\\';
    text_append(escaped, sizeof(escaped), "/%s", pattern);
    *paths = (glob_t){};
    if (glob(escaped, GLOB_NOSORT, nullptr, paths) != 0)
        return 0;
    qsort(paths->gl_pathv, paths->gl_pathc, sizeof(*paths->gl_pathv), compare_naturally);
    return paths->gl_pathc;
}

/* Returns 1 if the PMU has that file. */
static int read_cpus(struct pmu *pmu, const char *file, struct error *error)
{
    char path[PATH_MAX];

    snprintf(path, sizeof(path), "%s/%s", pmu->path, file);
    if (access(path, F_OK) < 0)
        return 0;
    return cpu_list_read(&pmu->cpus, path, error) ?: 1;
}

static enum pmu_role role_by_name(const char *name)
{
    if (text_is_one_of(name, "cpu|cpum_cf"))
        return PMU_CORE;
    if (strcmp(name, "msr") == 0)
        return PMU_FREE_RUNNING;
    if (strcmp(name, "software") == 0)
        return PMU_SOFTWARE;
    return strcmp(name, "tracepoint") == 0 ? PMU_TRACEPOINT : PMU_OTHER;
}

static int load_pmu(struct pmu *pmu, const char *type_path, struct error *error)
{
    char type[16];
    int result = file_read(type, sizeof(type), "%s", type_path);

    if (result < 0 || !text_consists_of(type, TEXT_DIGITS))
        return error_set(error, EIO, "cannot read a number from %s", type_path);
    pmu->type = (uint32_t)strtoul(type, nullptr, 10);
    pmu->path = strndup(type_path, (size_t)(strrchr(type_path, '/') - type_path));
    if (!pmu->path)
        return error_set(error, ENOMEM, "out of memory");
    text_copy(pmu->name, sizeof(pmu->name), basename(pmu->path));
    memset(&pmu->cpus, 0xff, sizeof(pmu->cpus));

    pmu->role = role_by_name(pmu->name);
    if ((result = read_cpus(pmu, "cpus", error)) != 0)
        pmu->role = PMU_CORE;
    else if ((result = read_cpus(pmu, "cpumask", error)) != 0)
        pmu->role = strncmp(pmu->name, "arm_spe", 7) == 0 ? PMU_OTHER : PMU_UNCORE;
    return result;
}

int pmu_set_load(struct pmu_set *set, const char *sysfs, struct error *error)
{
    CLEANUP(globfree) glob_t types;

    *set = (struct pmu_set){.sysfs = sysfs ?: "/sys"};

    size_t count = directory_glob(set->sysfs, "bus/event_source/devices/*/type", &types);

    if (sysfs && count == 0)
        return error_set(error, ENOENT, "%s/bus/event_source/devices describes no PMU", sysfs);
    set->items = calloc(count + 1, sizeof(*set->items));
    if (!set->items)
        return error_set(error, ENOMEM, "out of memory");
    for (size_t i = 0; i < count; i++) {
        int result = load_pmu(&set->items[set->count++], types.gl_pathv[i], error);

        if (result < 0)
            return result;
        set->core_count += set->items[i].role == PMU_CORE;
    }
    return 0;
}

void pmu_set_destroy(struct pmu_set *set)
{
    for (size_t i = 0; i < set->count; i++)
        free(set->items[i].path);
    free(set->items);
    *set = (struct pmu_set){};
}

const struct pmu *pmu_set_find(const struct pmu_set *set, const char *name)
{
    for (size_t i = 0; i < set->count; i++)
        if (strcmp(set->items[i].name, name) == 0)
            return &set->items[i];
    return nullptr;
}

static bool name_matches(const char *name, const char *pattern)
{
    size_t length = strlen(pattern);

    if (fnmatch(pattern, name, FNM_CASEFOLD) == 0)
        return true;
    return strncasecmp(name, pattern, length) == 0 && name[length] == '_' &&
           text_consists_of(name + length + 1, TEXT_DIGITS "abcdef");
}

bool pmu_matches(const struct pmu *pmu, const char *pattern)
{
    return name_matches(pmu->name, pattern) ||
           (strncmp(pmu->name, UNCORE_PREFIX, strlen(UNCORE_PREFIX)) == 0 &&
            name_matches(pmu->name + strlen(UNCORE_PREFIX), pattern));
}

bool pmu_find_file(const struct pmu *pmu, const char *directory, const char *name,
                   char path[PATH_MAX])
{
    snprintf(path, PATH_MAX, "%s/%s", pmu->path, directory);

    CLEANUP(closedirp) DIR *files = opendir(path);

    for (struct dirent *file; files && (file = readdir(files));) {
        if (file->d_name[0] != '.' && strcasecmp(file->d_name, name) == 0) {
            text_append(path, PATH_MAX, "/%s", file->d_name);
            return true;
        }
    }
    return false;
}
