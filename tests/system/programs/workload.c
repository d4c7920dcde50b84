/* workload [instructions N | faults N | spin-us N]...: does that work, in order. */
#include <err.h>
#include <stdlib.h>
#include <string.h>

#include "../support/load.h"

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i += 2) {
        if (i + 1 == argc)
            errx(2, "%s needs an amount", argv[i]);

        uint64_t amount = strtoull(argv[i + 1], nullptr, 10);

        if (strcmp(argv[i], "instructions") == 0)
            load_instructions(amount);
        else if (strcmp(argv[i], "faults") == 0)
            load_faults(amount);
        else if (strcmp(argv[i], "spin-us") == 0)
            load_spin_us(amount);
        else
            errx(2, "unknown work: %s", argv[i]);
    }
    return 0;
}
