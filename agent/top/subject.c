#include "top/subject.h"

#include "account/snapshot.h"

const char *const top_scope_names[] = {"process", "thread", "comm", "cgroup", "cpu"};

static struct subject *find_parent(struct subjects *subjects, const char *path)
{
    const char *slash = strrchr(path, '/');

    if (!slash || !path[1])
        return NULL;

    char *parent_path = memory_copy_string(path);

    parent_path[slash == path ? 1 : slash - path] = '\0';

    struct subject *parent = subjects_get(subjects, BY_CGROUP, (struct subject_id){0}, parent_path);

    free(parent_path);
    return parent;
}

struct subject *subjects_get(struct subjects *subjects, enum top_scope scope, struct subject_id id,
                             const char *name)
{
    struct {
        struct subject_id id;
        char name[CGROUP_NAME_SIZE];
    } key;
    size_t length = strnlen(name, sizeof(key.name) - 1), size = sizeof(id) + length;
    struct subject *subject;
    unsigned hash;

    key.id = id;
    memcpy(key.name, name, length);
    HASH_VALUE(&key, size, hash);
    HASH_FIND_BYHASHVALUE(hh, subjects->of[scope], &key, size, hash, subject);
    if (subject)
        return subject;

    subject = memory_new(1, sizeof(*subject) + length + 1);
    subject->scope = scope;
    subject->id = id;
    memcpy(subject->name, name, length);
    if (scope == BY_CGROUP)
        subject->parent = subject_hold(find_parent(subjects, subject->name));
    HASH_ADD_KEYPTR_BYHASHVALUE(hh, subjects->of[scope], &subject->id, size, hash, subject);
    return subject;
}

static void subject_free(struct subject *subject)
{
    free(subject->past);
    free(subject);
}

static void forget(struct subjects *subjects, struct subject *subject)
{
    if (subject->parent)
        subject->parent->holders--;
    HASH_DEL(subjects->of[subject->scope], subject);
    subject_free(subject);
}

struct subject *subject_hold(struct subject *subject)
{
    if (subject)
        subject->holders++;
    return subject;
}

void subject_release(struct subjects *subjects, struct subject *subject)
{
    /* Names and cgroups come back, so they wait for the sweep. */
    if (subject && --subject->holders == 0 && subject->scope <= BY_THREAD)
        forget(subjects, subject);
}

void subjects_sweep(struct subjects *subjects, uint64_t frame)
{
    for (enum top_scope scope = BY_COMM; scope <= BY_CGROUP; scope++) {
        struct subject *subject, *next;

        HASH_ITER (hh, subjects->of[scope], subject, next)
            if (!subject->holders && frame - subject->latest_frame >= HISTORY_FRAMES)
                forget(subjects, subject);
    }
}

void subjects_destroy(struct subjects *subjects)
{
    for (enum top_scope scope = 0; scope < TOP_SCOPE_COUNT; scope++)
        table_destroy(subjects->of[scope], subject_free);
}

static void advance(struct subject *subject, uint64_t frame)
{
    uint64_t before = subject->latest_frame;

    if (before && !subject->past)
        subject->past = memory_new(HISTORY_FRAMES, sizeof(*subject->past));
    for (uint64_t i = before; before && i < frame && i <= before + HISTORY_FRAMES; i++)
        subject->past[i % HISTORY_FRAMES] = i == before ? subject->latest : (struct sample){0};
    subject->latest = (struct sample){0};
    subject->latest_frame = frame;
}

void subject_record(struct subject *subject, uint64_t frame, struct sample sample)
{
    for (; subject; subject = subject->parent) {
        if (subject->latest_frame != frame)
            advance(subject, frame);
        subject->latest.cpus += sample.cpus;
        subject->latest.numerator += sample.numerator;
        subject->latest.denominator += sample.denominator;
    }
}

struct sample subject_recall(const struct subject *subject, uint64_t frame)
{
    if (frame == subject->latest_frame)
        return subject->latest;
    if (!subject->past || frame > subject->latest_frame ||
        subject->latest_frame - frame > HISTORY_FRAMES)
        return (struct sample){0};
    return subject->past[frame % HISTORY_FRAMES];
}
