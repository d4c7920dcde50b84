/* Small string operations. */
#pragma once

#include <stddef.h>

#define TEXT_SPACES " \t\r\n"

/* Room for `length` bytes once cleaned. */
#define TEXT_CLEAN_SIZE(length) (3 * (length) + 1)

/* Makes an untrusted name valid UTF-8. Invalid bytes, and control characters other than newline
 * and tab, become U+FFFD. Reads up to a NUL or `limit` bytes. */
void text_clean(char *clean, const char *raw, size_t limit);

#define TEXT_DIGITS "0123456789"
#define TEXT_WORD_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_-" TEXT_DIGITS

/* Both keep as much as fits. */
void text_copy(char *text, size_t size, const char *source);
void text_append(char *text, size_t size, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Cuts the white space off both ends, in place. */
char *text_trim(char *text);

/* Whether `text` is not empty and has no other characters. */
bool text_consists_of(const char *text, const char *characters);

bool text_ends_with(const char *text, const char *suffix);

/* Whether `word` is one of `choices`, written "a|b|c", in any letter case. */
bool text_is_one_of(const char *word, const char *choices);

/* The length of the longest choice that `text` starts with, up to a '-' or its end; else 0. */
size_t text_match_prefix(const char *text, const char *choices);

/* Like strcspn, but passes over anything in single or double quotes. */
size_t text_span_unquoted(const char *text, const char *stops);
