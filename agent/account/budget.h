/* When a CPU leaves exact accounting, and how many of its stints it then samples. */
#pragma once

#include <stdint.h>

#include "records.h"

struct budget {
    double share; /* of the CPU, for reading its counters; 0 for no limit */
    bool exceeded;
    double reading_ns;     /* the price of one reading of all its counters */
    uint64_t price_weight; /* the timed readings that stand behind that */
    uint64_t judged_ns, stints;
};

/* Takes in `count` more timed readings, which took `ns` in all. */
void budget_learn_price(struct budget *budget, uint64_t count, int64_t ns);

/* Updates `exceeded` from the CPU's stints so far. */
void budget_judge(struct budget *budget, uint64_t now_ns, uint64_t stints);

/* Zero unless it is exceeded. */
struct sampling budget_sampling(const struct budget *budget);

/* The count of stints at which the budget must be judged again, without waiting for a drain; 0 for
 * none. */
uint64_t budget_alarm(const struct budget *budget);
