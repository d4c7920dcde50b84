#include "event/modifier.h"

#include <errno.h>
#include <string.h>

#include "event/text.h"

enum {
    MOST_PRECISE = 3
};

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
