/* Made-up snapshots, and the text that pmu-top makes of them. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "base/clock.h"
#include "top/print.h"

enum {
    CYCLES = COLUMN_FIRST_EVENT,
    INSTRUCTIONS,
};

/* Two CPUs that count cycles and instructions. Each snapshot spans a second. */
struct rig {
    struct top_settings settings;
    struct snapshot snapshot;
    struct ledger *ledger;
    struct table table;
    char *text;
};

struct stint {
    uint32_t pid, tid; /* a tid of 0 is the pid */
    const char *name, *cgroup;
    uint32_t cpu, flags;
    uint64_t started_ns;
    uint64_t counts[INSTRUCTIONS + 1];
};

/* For cmocka: the state is a rig, with a ledger for the live view. */
int rig_set_up(void **state);
int rig_tear_down(void **state);
#define RIG_TEST(test) cmocka_unit_test_setup_teardown(test, rig_set_up, rig_tear_down)

void rig_add_stint(struct rig *rig, const struct stint *stint);
#define rig_add(rig, ...) rig_add_stint(rig, &(struct stint){__VA_ARGS__})

/* Hands the snapshot to the ledger, and starts the next. */
void rig_drain(struct rig *rig, bool ends_frame);

/* The shown frame, printed as the settings say. */
const char *rig_print(struct rig *rig);

void assert_has(const char *text, const char *part);
