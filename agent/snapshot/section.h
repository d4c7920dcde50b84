/* An array of structs as one section of the encoding, and back. For encoding.c alone. */
#pragma once

#include <stdint.h>

#include "base/vector.h"

enum wire_kind {
    WIRE_NUMBER,
    WIRE_FLAG,
    WIRE_TEXT,
};

/* A member of a struct. A list of them ends with one of size 0. */
struct wire_field {
    uint16_t offset, size;
    enum wire_kind kind;
};

/* For a text, a flag, or a number of 1, 4 or 8 bytes. */
#define WIRE_FIELD(type, member)                                                                   \
    {offsetof(type, member), sizeof((type){}.member),                                              \
     _Generic((type){}.member, char *: WIRE_TEXT, bool: WIRE_FLAG, default: WIRE_NUMBER)}

void wire_write_number(struct bytes *out, uint64_t number);
void section_write(struct bytes *out, uint64_t type, const struct wire_field *fields,
                   const void *items, size_t count, size_t item_size);

/* After a failure, everything reads as zero. */
struct wire_reader {
    const uint8_t *at, *end;
    bool failed;
};

uint64_t wire_read_number(struct wire_reader *reader);

struct section {
    uint64_t type, count;
    uint64_t field_count, text_mask;
    struct wire_reader values;
};

/* Moves the reader past the section. Its count is no more than its bytes allow. */
struct section section_open(struct wire_reader *reader);

/* The number of these fields if the section's own begin with them, or else 0. */
uint64_t section_match(const struct section *section, const struct wire_field *fields);

/* Sets these fields of `section->count` items, and leaves their other members. False if the section
 * lacks one of them, or has a value that does not fit. */
bool section_read(struct section *section, const struct wire_field *fields, void *items,
                  size_t item_size);
