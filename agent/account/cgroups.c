#include "account/cgroups.h"

#include <bpf/libbpf.h>
#include <fcntl.h>
#include <limits.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/hash.h"
#include "base/log.h"
#include "records.h"

#define KEEP_NS (30 * NS_PER_SECOND)

constexpr int FILEID_KERNFS = 0xfe;
constexpr int KEEP_DRAINS = 3;
constexpr size_t TABLE_BYTES = 12 << 20;
constexpr size_t RESTING_BYTES = 1 << 20;       /* past this, a path stays only for those drains */
constexpr size_t SNAPSHOT_PATH_BYTES = 8 << 20; /* of which the last half is for usual paths */

struct cgroup_path {
    uint64_t id;
    uint64_t used_ns, used_drain;
    uint32_t offset; /* in the snapshot of used_drain; 0 if not there yet */
    UT_hash_handle hh;
    char text[]; /* empty if it could not be found */
};

/* A cgroup's id is its file handle. */
static int open_by_id(const struct cgroups *cgroups, uint64_t id)
{
    union {
        struct file_handle handle;
        char room[sizeof(struct file_handle) + sizeof(id)];
    } file = {.handle = {.handle_bytes = sizeof(id), .handle_type = FILEID_KERNFS}};

    memcpy(file.room + offsetof(struct file_handle, f_handle), &id, sizeof(id));
    return open_by_handle_at(cgroups->mount.fd, &file.handle, O_PATH | O_CLOEXEC);
}

static void check_file_handles(const struct cgroups *cgroups)
{
    CLEANUP(closep) int fd = open_by_id(cgroups, CGROUP_ROOT_ID);

    if (fd < 0)
        log_message(
            "cannot open cgroups by id (%m), so those that already exist count as " UNKNOWN_NAME
            "; allow CAP_DAC_READ_SEARCH and open_by_handle_at(2)");
}

void cgroups_open(struct cgroups *cgroups)
{
    cgroups->mount = cgroup_mount_open();
    if (cgroups->mount.fd >= 0)
        check_file_handles(cgroups);
    else
        log_message("%s, so cgroups that already exist count as " UNKNOWN_NAME
                    "; mount the host's /sys/fs/cgroup here",
                    cgroups->mount.saw_a_part ? "only a part of the cgroup2 tree is mounted"
                                              : "cgroup2 is not mounted");
}

void cgroups_close(struct cgroups *cgroups)
{
    hash_destroy(cgroups->by_id, free);
    cgroup_mount_close(&cgroups->mount);
}

static struct cgroup_path *find(const struct cgroups *cgroups, uint64_t id)
{
    struct cgroup_path *path;

    HASH_FIND(hh, cgroups->by_id, &id, sizeof(id), path);
    return path;
}

static size_t path_size(const char *text)
{
    return sizeof(struct cgroup_path) + strlen(text) + 1;
}

static void forget(struct cgroups *cgroups, struct cgroup_path *path)
{
    cgroups->bytes -= path_size(path->text);
    /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it takes the head to have a predecessor */
    HASH_DEL(cgroups->by_id, path);
    free(path);
}

static void put_last(struct cgroups *cgroups, struct cgroup_path *path, uint64_t now_ns)
{
    path->used_ns = now_ns;
    path->used_drain = cgroups->drain;
    path->offset = 0;
    HASH_ADD(hh, cgroups->by_id, id, sizeof(path->id), path);
}

static void renew(struct cgroups *cgroups, struct cgroup_path *path, uint64_t now_ns)
{
    if (path->used_drain == cgroups->drain)
        return;
    HASH_DEL(cgroups->by_id, path);
    put_last(cgroups, path, now_ns);
}

static struct cgroup_path *remember(struct cgroups *cgroups, uint64_t id, const char *raw,
                                    uint64_t now_ns)
{
    struct cgroup_path *path = find(cgroups, id);
    char clean[CGROUP_NAME_SIZE];

    if (path)
        forget(cgroups, path);
    text_clean(clean, raw, CGROUP_PATH_SIZE - 1);

    size_t size = path_size(clean);

    while (cgroups->by_id && cgroups->bytes + size > TABLE_BYTES)
        forget(cgroups, cgroups->by_id);
    cgroups->bytes += size;
    cgroups->bytes_since_drain += size;
    path = memory_new(1, size);
    path->id = id;
    stpcpy(path->text, clean);
    put_last(cgroups, path, now_ns);
    return path;
}

void cgroups_learn(struct cgroups *cgroups, uint64_t id, const char *path, uint64_t now_ns)
{
    struct cgroup_path *known = find(cgroups, id);

    /* A cgroup is never renamed. */
    if (known && known->text[0])
        renew(cgroups, known, now_ns);
    else
        remember(cgroups, id, path, now_ns);
}

bool cgroups_need_a_drain(const struct cgroups *cgroups)
{
    return cgroups->bytes_since_drain > TABLE_BYTES / KEEP_DRAINS;
}

/* Returns "" if the directory cannot be opened. */
static const char *ask_kernel(const struct cgroups *cgroups, uint64_t id, char path[PATH_MAX])
{
    char link[32];

    if (id == CGROUP_ROOT_ID)
        return "/";
    if (cgroups->mount.fd < 0)
        return "";

    CLEANUP(closep) int fd = open_by_id(cgroups, id);

    snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);

    ssize_t length = readlink(link, path, PATH_MAX - 1);
    size_t root_length = strlen(cgroups->mount.path);

    if (length <= (ssize_t)root_length)
        return "";
    path[length] = '\0';
    /* If it was removed just now, the link's text ends in " (deleted)". */
    return faccessat(fd, "cgroup.procs", F_OK, 0) == 0 ? path + root_length : "";
}

static bool has_room_for(const struct snapshot *snapshot, const char *path)
{
    return snapshot->strings.count <
           (strlen(path) < USUAL_PATH_SIZE ? SNAPSHOT_PATH_BYTES : SNAPSHOT_PATH_BYTES / 2);
}

uint32_t cgroups_locate(struct cgroups *cgroups, uint64_t id, struct snapshot *snapshot)
{
    struct cgroup_path *path = find(cgroups, id);
    char found[PATH_MAX];

    if (!path || (!path->text[0] && path->used_drain != cgroups->drain)) {
        path = remember(cgroups, id, ask_kernel(cgroups, id, found), snapshot->time_ns);
        /* It may have been removed since the notices were last read. */
        if (!path->text[0] && ring_buffer__consume(cgroups->notices) > 0)
            path = find(cgroups, id);
        if (!path)
            return 0;
    }
    renew(cgroups, path, snapshot->time_ns);
    if (!path->offset && path->text[0] && has_room_for(snapshot, path->text))
        path->offset = snapshot_add_string(snapshot, path->text);
    return path->offset;
}

void cgroups_end_drain(struct cgroups *cgroups, uint64_t now_ns)
{
    struct cgroup_path *path, *next;

    cgroups->drain++;
    cgroups->bytes_since_drain = 0;
    HASH_ITER (hh, cgroups->by_id, path, next) {
        if (path->used_drain + KEEP_DRAINS >= cgroups->drain ||
            (path->used_ns + KEEP_NS >= now_ns && cgroups->bytes <= RESTING_BYTES))
            break;
        forget(cgroups, path);
    }
}
