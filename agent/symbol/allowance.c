#include "symbol/allowance.h"

#include "base/log.h"

uint64_t allowance_bytes_left[ALLOWANCE_COUNT] = {
    [ALLOWANCE_ELF] = 1024ULL << 20,
    [ALLOWANCE_JIT] = 512ULL << 20,
    [ALLOWANCE_CHECKSUMS] = 512ULL << 20,
};

bool allowance_take(enum allowance allowance, uint64_t bytes)
{
    static const char *const names[ALLOWANCE_COUNT] = {
        [ALLOWANCE_ELF] = "symbol tables",
        [ALLOWANCE_JIT] = "JIT maps",
        [ALLOWANCE_CHECKSUMS] = "debug files without a build id",
    };
    static bool logged[ALLOWANCE_COUNT];

    if (bytes <= allowance_bytes_left[allowance]) {
        allowance_bytes_left[allowance] -= bytes;
        return true;
    }
    if (!logged[allowance])
        log_message("some %s are too large to read, so their functions are unnamed",
                    names[allowance]);
    logged[allowance] = true;
    return false;
}
