#include "event/generic.h"

#include <errno.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/text.h"

#define HARDWARE(id) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##id
#define SOFTWARE(id) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##id

static const struct generic_event named[] = {
    {"cycles", "cpu-cycles", HARDWARE(CPU_CYCLES), "Core clock cycles, at the current frequency"},
    {"instructions", "", HARDWARE(INSTRUCTIONS), "Instructions retired"},
    {"cache-references", "", HARDWARE(CACHE_REFERENCES),
     "Cache accesses; the level depends on the CPU"},
    {"cache-misses", "", HARDWARE(CACHE_MISSES), "Cache misses; the level depends on the CPU"},
    {"branches", "branch-instructions", HARDWARE(BRANCH_INSTRUCTIONS), "Branches retired"},
    {"branch-misses", "", HARDWARE(BRANCH_MISSES), "Branches that were mispredicted"},
    {"bus-cycles", "", HARDWARE(BUS_CYCLES), "Cycles of the bus clock"},
    {"stalled-cycles-frontend", "idle-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND),
     "Cycles in which the front end delivered no work"},
    {"stalled-cycles-backend", "idle-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND),
     "Cycles in which the back end accepted no work"},
    {"ref-cycles", "", HARDWARE(REF_CPU_CYCLES), "Cycles at a fixed reference frequency"},
    {"cpu-clock", "", SOFTWARE(CPU_CLOCK), "Time, by the CPU's timer"},
    {"task-clock", "", SOFTWARE(TASK_CLOCK), "Time, by the scheduler's clock"},
    {"page-faults", "faults", SOFTWARE(PAGE_FAULTS), "Page faults; built in unless modified"},
    {"context-switches", "cs", SOFTWARE(CONTEXT_SWITCHES),
     "Context switches; built in unless modified"},
    {"cpu-migrations", "migrations", SOFTWARE(CPU_MIGRATIONS), "Moves of a task to another CPU"},
    {"minor-faults", "", SOFTWARE(PAGE_FAULTS_MIN), "Page faults served from memory"},
    {"major-faults", "", SOFTWARE(PAGE_FAULTS_MAJ), "Page faults that waited for I/O"},
    {"alignment-faults", "", SOFTWARE(ALIGNMENT_FAULTS),
     "Unaligned accesses that the kernel completed"},
    {"emulation-faults", "", SOFTWARE(EMULATION_FAULTS), "Instructions that the kernel emulated"},
    {"dummy", "", SOFTWARE(DUMMY), "A placeholder that never counts"},
    {"bpf-output", "", SOFTWARE(BPF_OUTPUT), "A channel for BPF programs; never counts"},
    {"cgroup-switches", "", SOFTWARE(CGROUP_SWITCHES), "Context switches into another cgroup"},
};

/* A cache event is CACHE[-OPERATION][-RESULT]. The tables are in the order of the kernel's ids. */
static const struct {
    const char *name, *spellings, *help;
    unsigned operation_count;
} caches[PERF_COUNT_HW_CACHE_MAX] = {
    {"L1-dcache", "L1-dcache|l1-d|l1d|L1-data", "level 1 data cache", 3},
    {"L1-icache", "L1-icache|l1-i|l1i|L1-instruction", "level 1 instruction cache", 3},
    {"LLC", "LLC|L2", "last-level cache", 3},
    {"dTLB", "dTLB|d-tlb|Data-TLB", "data TLB", 3},
    {"iTLB", "iTLB|i-tlb|Instruction-TLB", "instruction TLB", 1},
    {"branch", "branch|bpu|btb|bpc", "branch predictor", 1},
    {"node", "node", "local NUMA node's memory", 3},
};

static const struct {
    const char *name, *plural, *spellings;
} operations[PERF_COUNT_HW_CACHE_OP_MAX] = {
    {"load", "loads", "load|loads|read"},
    {"store", "stores", "store|stores|write"},
    {"prefetch", "prefetches", "prefetch|prefetches|speculative-read|speculative-load"},
};

static const char *const results[PERF_COUNT_HW_CACHE_RESULT_MAX] = {"refs|reference|ops|access",
                                                                    "misses|miss"};

static bool make_cache_event(size_t cache, size_t operation, size_t missed,
                             struct generic_event *event)
{
    if (operation >= caches[cache].operation_count ||
        (cache == PERF_COUNT_HW_CACHE_L1I && operation == PERF_COUNT_HW_CACHE_OP_WRITE))
        return false;
    *event = (struct generic_event){
        .aliases = "", .type = PERF_TYPE_HW_CACHE, .config = cache | operation << 8 | missed << 16};
    snprintf(event->name, sizeof(event->name), "%s-%s%s", caches[cache].name,
             missed ? operations[operation].name : operations[operation].plural,
             missed ? "-misses" : "");
    snprintf(event->help, sizeof(event->help), "The %s's %s%s", caches[cache].help,
             operations[operation].plural, missed ? " that missed" : "");
    return true;
}

/* Moves past "-WORD" if WORD is among the spellings. */
static bool take_word(const char **at, const char *spellings)
{
    size_t length = **at == '-' ? text_match_prefix(*at + 1, spellings) : 0;

    *at += length ? length + 1 : 0;
    return length;
}

static bool find_in_cache(size_t cache, const char *rest, struct generic_event *found)
{
    for (size_t operation = 0; operation < ARRAY_SIZE(operations); operation++) {
        for (size_t result = 0; result < ARRAY_SIZE(results); result++) {
            /* The two words come in either order, and one left out means the first choice. */
            const char *at = rest;
            bool has_result = take_word(&at, results[result]);
            bool has_operation = take_word(&at, operations[operation].spellings);

            has_result = has_result || take_word(&at, results[result]);
            if (!*at && (has_operation || operation == 0) && (has_result || result == 0))
                return make_cache_event(cache, operation, result, found);
        }
    }
    return false;
}

bool generic_find(const char *name, struct generic_event *found)
{
    for (size_t i = 0; i < ARRAY_SIZE(named); i++) {
        if (strcasecmp(name, named[i].name) == 0 || text_is_one_of(name, named[i].aliases)) {
            *found = named[i];
            return true;
        }
    }
    for (size_t cache = 0; cache < ARRAY_SIZE(caches); cache++) {
        size_t length = text_match_prefix(name, caches[cache].spellings);

        if (length)
            return find_in_cache(cache, name + length, found);
    }
    return false;
}

bool generic_next(size_t *cursor, struct generic_event *next)
{
    const size_t per_operation = ARRAY_SIZE(results);
    const size_t per_cache = ARRAY_SIZE(operations) * per_operation;

    if (*cursor < ARRAY_SIZE(named)) {
        *next = named[(*cursor)++];
        return true;
    }
    for (size_t i; (i = (*cursor)++ - ARRAY_SIZE(named)) < ARRAY_SIZE(caches) * per_cache;)
        if (make_cache_event(i / per_cache, i % per_cache / per_operation, i % per_operation, next))
            return true;
    return false;
}

bool generic_parse_raw(const char *text, uint64_t *code)
{
    if (text[0] != 'r' && text[0] != 'R')
        return false;
    text += strncasecmp(text + 1, "0x", 2) == 0 ? 3 : 1;
    if (!text_consists_of(text, TEXT_DIGITS "abcdefABCDEF"))
        return false;
    errno = 0;
    *code = strtoull(text, nullptr, 16);
    return errno == 0;
}
