#pragma once

#include <stddef.h>

#define TEXT_SPACES " \t\r\n"

/* Room for `length` bytes once cleaned. */
#define TEXT_CLEAN_SIZE(length) (3 * (length) + 1)

/* Makes an untrusted name valid UTF-8. Invalid bytes, and control characters other than newline
 * and tab, become U+FFFD. Reads up to a NUL or `limit` bytes. */
void text_clean(char *clean, const char *raw, size_t limit);
