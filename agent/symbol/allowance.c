#include "symbol/allowance.h"

#include "base/log.h"

uint64_t budget_bytes_left[BUDGET_COUNT] = {
    [BUDGET_ELF] = 1024ULL << 20,
    [BUDGET_JIT] = 512ULL << 20,
    [BUDGET_CHECKSUMS] = 512ULL << 20,
};

bool budget_take(enum budget budget, uint64_t bytes)
{
    static const char *const names[BUDGET_COUNT] = {
        [BUDGET_ELF] = "symbol tables",
        [BUDGET_JIT] = "JIT maps",
        [BUDGET_CHECKSUMS] = "debug files without a build id",
    };
    static bool logged[BUDGET_COUNT];

    if (bytes <= budget_bytes_left[budget]) {
        budget_bytes_left[budget] -= bytes;
        return true;
    }
    if (!logged[budget])
        log_message("some %s are too large to read, so their functions are unnamed", names[budget]);
    logged[budget] = true;
    return false;
}
