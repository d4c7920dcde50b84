#include "event/modifier.h"

#include <errno.h>
#include <string.h>

#include "base/text.h"

constexpr int MOST_PRECISE = 3;

void modifiers_detach(char *name, const char *letters, char modifiers[EVENT_SPEC_SIZE])
{
    for (char *colon; (colon = strrchr(name, ':'));) {
        const char *tail = text_trim(colon + 1);

        if (tail[strspn(tail, letters)])
            return;
        text_append(modifiers, EVENT_SPEC_SIZE, "%s", tail);
        *colon = '\0';
        text_trim(name);
    }
}

int modifiers_apply(struct event *event, const char *letters, struct error *error)
{
    if (letters[strspn(letters, MODIFIER_LETTERS ":" TEXT_SPACES)])
        return error_set(error, EINVAL,
                         "unknown modifier in '%s'; use u (user), k (kernel), h (hypervisor), "
                         "G (guest), H (host), I (not idle), p (precise) or W (weak group)",
                         letters);
    if (strpbrk(letters, "De"))
        return error_set(error, EINVAL,
                         "the modifiers D (pinned) and e (exclusive) would shut other perf users "
                         "out of the PMU for good; leave them off");

    /* Naming some levels leaves out the others. */
    if (strpbrk(letters, "ukh")) {
        event->exclude_user = !strchr(letters, 'u');
        event->exclude_kernel = !strchr(letters, 'k');
        event->exclude_hv = !strchr(letters, 'h');
    }
    if (strpbrk(letters, "GH")) {
        event->exclude_guest = !strchr(letters, 'G');
        event->exclude_host = !strchr(letters, 'H');
    }
    event->exclude_idle = strchr(letters, 'I');
    if (strchr(letters, 'W'))
        event->group_fixed = false;
    for (const char *at = letters; (at = strchr(at, 'p')); at++)
        if (++event->precise_ip > MOST_PRECISE)
            return error_set(error, EINVAL, "the most precise level is ppp");
    /* P, S and b choose how perf samples or reads an event, which changes no count. */
    return 0;
}

static bool happens_only_in_kernel(const struct event *event)
{
    uint64_t code = event->encodings->config;

    return event->kind == EVENT_SOFTWARE &&
           (code == PERF_COUNT_SW_CONTEXT_SWITCHES || code == PERF_COUNT_SW_CPU_MIGRATIONS ||
            code == PERF_COUNT_SW_CGROUP_SWITCHES);
}

int modifiers_check_modes(const struct event *event, bool sampled, struct error *error)
{
    bool tells_modes_apart = event->kind == EVENT_HARDWARE || event->kind == EVENT_SOFTWARE ||
                             (event->kind == EVENT_CLOCK && sampled);

    if ((event->exclude_user || event->exclude_kernel) && !tells_modes_apart)
        return error_set(
            error, EINVAL,
            "it cannot tell user mode from the kernel; leave the modifiers u and k off");
    if (event->exclude_kernel && happens_only_in_kernel(event))
        return error_set(error, EINVAL,
                         "it happens only in the kernel, so it would be 0; leave the modifier off");
    return 0;
}

int modifiers_check(const struct event *event, bool sampled, struct error *error)
{
    if (!event->encoding_count)
        return 0;

    bool on_arm = event->kind == EVENT_HARDWARE && strncmp(event->encodings->pmu, "arm", 3) == 0;

    if (event->exclude_idle && !sampled)
        return error_set(error, EINVAL,
                         "no counter heeds the modifier I; leave it off, since idle time is kept "
                         "apart anyway");
    if ((event->exclude_guest || event->exclude_host) && event->kind != EVENT_HARDWARE)
        return error_set(error, EINVAL,
                         "only the core PMU tells guests from the host; leave the modifiers G and "
                         "H off");
    if (event->exclude_kernel && !event->exclude_hv && !on_arm)
        return error_set(error, EINVAL,
                         "only Arm's PMU has a hypervisor mode; here that is part of the kernel, "
                         "so use the modifier k, not h");
    return modifiers_check_modes(event, sampled, error);
}
