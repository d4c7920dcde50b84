/* A known event, as `pmuctl list` shows it and as spelling suggestions consider it. */
#pragma once

/* The strings last only for the call. All but the name may be NULL. */
struct event_entry {
    const char *name;
    const char *aliases; /* separated by '|' */
    const char *pmu;     /* libpfm4's table, for a vendor event */
    const char *description;
    const char *attributes; /* separated by '|' */
};

typedef void event_visitor(const struct event_entry *entry, void *context);
