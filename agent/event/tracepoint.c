#include "event/tracepoint.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "base/text.h"
#include "event/pmu.h"

#define PART_CHARACTERS TEXT_WORD_CHARACTERS "*?[]"

bool tracepoint_is_well_formed(const char *name)
{
    size_t length = strspn(name, PART_CHARACTERS);

    return length > 0 && name[length] == ':' &&
           text_consists_of(name + length + 1, PART_CHARACTERS);
}

static int find_events_directory(const char *sysfs, char path[PATH_MAX], struct error *error)
{
    snprintf(path, PATH_MAX, "%s/kernel/tracing/events", sysfs);
    if (faccessat(AT_FDCWD, path, X_OK, AT_EACCESS) == 0)
        return 0;
    if (errno == EACCES)
        return error_set(error, EACCES, "only root may look tracepoints up in %s; use sudo", path);
    snprintf(path, PATH_MAX, "%s/kernel/debug/tracing/events", sysfs);
    if (faccessat(AT_FDCWD, path, X_OK, AT_EACCESS) == 0)
        return 0;
    return error_set(error, ENOENT,
                     "tracepoints need tracefs, which is not mounted; as root, run: "
                     "mount -t tracefs tracefs %s/kernel/tracing",
                     sysfs);
}

int tracepoint_check_access(const char *sysfs, struct error *error)
{
    char path[PATH_MAX];

    return find_events_directory(sysfs, path, error);
}

/* Where a tracepoint's number is, relative to the events directory. */
static bool locate(const char *sysfs, const char *name, char directory[PATH_MAX],
                   char file[PATH_MAX])
{
    struct error ignored;

    if (!tracepoint_is_well_formed(name) || find_events_directory(sysfs, directory, &ignored) < 0)
        return false;

    const char *colon = strchr(name, ':');

    snprintf(file, PATH_MAX, "%.*s/%s/id", (int)(colon - name), name, colon + 1);
    return true;
}

bool tracepoint_find(const char *sysfs, const char *name, uint64_t *id)
{
    char directory[PATH_MAX], file[PATH_MAX], text[24];

    if (!locate(sysfs, name, directory, file) ||
        file_read(text, sizeof(text), "%s/%s", directory, file) < 0)
        return false;
    *id = strtoull(text, nullptr, 10);
    return text_consists_of(text, TEXT_DIGITS);
}

void tracepoint_visit(const char *sysfs, const char *pattern, event_visitor *visit, void *context)
{
    char directory[PATH_MAX], file[PATH_MAX];
    CLEANUP(globfree) glob_t paths = {};
    size_t count =
        locate(sysfs, pattern, directory, file) ? directory_glob(directory, file, &paths) : 0;

    for (size_t i = 0; i < count; i++) {
        char *path = paths.gl_pathv[i];

        *strrchr(path, '/') = '\0';
        *strrchr(path, '/') = ':';
        visit(&(struct event_entry){.name = basename(path), .pmu = "tracepoint"}, context);
    }
}
