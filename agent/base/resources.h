/* The limits that this process was started under. */
#pragma once

#include "base/error.h"

/* Refuses those that no start could fit in. Under them the kernel would kill us without a word, or
 * libbpf would report some other cause. */
int resources_check(struct error *error);
