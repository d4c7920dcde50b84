/* All that a file of unit tests needs. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "base/cleanup.h"

#define UNIT_TEST(name) static void name([[maybe_unused]] void **state)
