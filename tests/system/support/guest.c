#include "guest.h"

#include <string.h>
#include <sys/syscall.h>

#include "base/cleanup.h"
#include "check.h"
#include "sandbox.h"
#include "suite.h"

/* With a counter mask, which the model ignores, it does not fit Intel's fixed counter. */
#define X86_INSTRUCTIONS "r10000c0"
#define X86_MODEL "Emulated x86"

/* From the makers' manuals. */
static const struct guest guests[] = {
    {"arm", NEEDS_ARM, "arm 0x41/0xd07", "armv8_pmuv3*", 6, 1, 32, 2, 0, "r08"},
    {"skylake", NEEDS_MODEL, X86_MODEL, "cpu", 4, 3, -1, 1, 0, X86_INSTRUCTIONS},
    {"icelake", NEEDS_MODEL | NEEDS_SLOTS, X86_MODEL, "cpu", 8, 4, -1, 1, 5, X86_INSTRUCTIONS},
    {"sapphire", NEEDS_MODEL | NEEDS_SLOTS, X86_MODEL, "cpu", 8, 4, -1, 1, 6, X86_INSTRUCTIONS},
    {"alderlake", NEEDS_MODEL | NEEDS_SLOTS | NEEDS_HYBRID, X86_MODEL, "cpu_core", 8, 4, -1, 1, 6,
     X86_INSTRUCTIONS},
    {"zen", NEEDS_MODEL | NEEDS_AMD, X86_MODEL, "cpu", 6, 0, 48, 1, 0, X86_INSTRUCTIONS},
};

const struct model_rates model_rows[] = {{1000, 1}, {4000, 40}, {2000, 1}, {500, 0}};

const struct guest *guest(void)
{
    const char *name = getenv("PMU_TEST_GUEST");

    for (size_t i = 0; name && i < ARRAY_SIZE(guests); i++)
        if (strncmp(name, guests[i].machine, strlen(guests[i].machine)) == 0)
            return &guests[i];
    check(!name, "no guest is called %s", name);
    return nullptr;
}

bool guest_has_shape(const char *shape)
{
    const char *dash = strrchr(getenv("PMU_TEST_GUEST") ?: "", '-');

    return dash && strcmp(dash + 1, shape) == 0;
}

/* Every guest runs at 1 GHz. */
double guest_seconds_of(double instructions)
{
    return instructions * guest()->cycles_per_instruction / 1e9;
}

void guest_stop_watchdog(void)
{
    if (guest()->offers & NEEDS_MODEL)
        override_setting("/proc/sys/kernel/nmi_watchdog", "0");
}

const char *instruction_events(int count)
{
    const char *list = "";

    for (int i = 0; i < count; i++)
        list = format("%s%s%s/%s,name=copy%d/u", list, i ? "," : "", guest()->pmu,
                      guest()->raw_instructions, i);
    return list;
}

const char *repeated_event(const char *event, int count)
{
    return count == 1 ? event : format("%s,%s", event, repeated_event(event, count - 1));
}

void model_choose_row(unsigned row)
{
#ifdef __x86_64__
    const int set_gs = 0x1001; /* ARCH_SET_GS */

    check_call(syscall(SYS_arch_prctl, set_gs, (unsigned long)row));
#else
    check(false, "row %u is one of the x86 model's", row);
#endif
}

static const char *path_of(const char *name)
{
    return format("/sys/module/kernel/parameters/pmu_%s", name);
}

void model_set(const char *name, const char *value)
{
    override_setting(path_of(name), value);
}

void model_step_back(void)
{
    write_text(path_of("step_back"), "1000");
}

double model_get(const char *name)
{
    return strtod(read_text(path_of(name)), nullptr);
}
