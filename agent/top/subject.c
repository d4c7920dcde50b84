#include "top/subject.h"

#include "snapshot/snapshot.h"

const char *const top_scope_names[] = {"process", "thread", "comm", "cgroup", "cpu"};

/* The name is the first `length` bytes of `name`. */
static struct subject *find_or_add(struct subjects *subjects, enum top_scope scope,
                                   struct subject_id id, const char *name, size_t length)
{
    struct {
        struct subject_id id;
        char name[CGROUP_NAME_SIZE];
    } key;
    size_t size = sizeof(id) + length;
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
    HASH_ADD_KEYPTR_BYHASHVALUE(hh, subjects->of[scope], &subject->id, size, hash, subject);
    return subject;
}

/* In a loop, since a path can have more levels than the stack has room for. */
static void add_ancestors(struct subjects *subjects, struct subject *cgroup)
{
    for (const char *slash;
         !cgroup->parent && (slash = strrchr(cgroup->name, '/')) && cgroup->name[1];
         cgroup = cgroup->parent)
        cgroup->parent = subject_hold(find_or_add(subjects, BY_CGROUP, cgroup->id, cgroup->name,
                                                  (size_t)(slash - cgroup->name) ?: 1));
}

struct subject *subjects_get(struct subjects *subjects, enum top_scope scope, struct subject_id id,
                             const char *name)
{
    struct subject *subject =
        find_or_add(subjects, scope, id, name, strnlen(name, CGROUP_NAME_SIZE - 1));

    if (scope == BY_CGROUP)
        add_ancestors(subjects, subject);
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
        hash_destroy(subjects->of[scope], subject_free);
}

static void advance(struct subject *subject, uint64_t frame)
{
    uint64_t before = subject->latest_frame;

    if (before && !subject->past)
        subject->past = memory_new(HISTORY_FRAMES, sizeof(*subject->past));
    for (uint64_t i = before; before && i < frame && i <= before + HISTORY_FRAMES; i++)
        subject->past[i % HISTORY_FRAMES] = i == before ? subject->latest : (struct sample){};
    subject->latest = (struct sample){};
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
        return (struct sample){};
    return subject->past[frame % HISTORY_FRAMES];
}
