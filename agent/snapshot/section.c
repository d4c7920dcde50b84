#include "snapshot/section.h"

#include <string.h>

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a number's first bytes are its low ones");

constexpr int NUMBER_BYTES = 10; /* at most */
constexpr int LENGTH_BYTES = 5;  /* a section's length is padded to this, and filled in last */
constexpr int FIELD_LIMIT = 64;

static char *put_number(char *at, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        *at++ = (char)(number | 0x80);
    *at++ = (char)number;
    return at;
}

/* Returns where `most` bytes can be written. The caller then sets the count. */
static char *reserve(struct bytes *out, size_t most)
{
    out->items = memory_grow(out->items, &out->capacity, out->count + most, 1);
    return out->items + out->count;
}

void wire_write_number(struct bytes *out, uint64_t number)
{
    const char *end = put_number(reserve(out, NUMBER_BYTES), number);

    out->count = (size_t)(end - out->items);
}

/* With constant sizes, which need no call. */
static uint64_t load(const char *member, size_t size)
{
    uint64_t number = (uint8_t)*member;

    if (size == sizeof(uint64_t))
        memcpy(&number, member, sizeof(uint64_t));
    else if (size == sizeof(uint32_t))
        memcpy(&number, member, sizeof(uint32_t));
    return number;
}

static char *put_item(char *at, const struct wire_field *field, const char *item)
{
    for (; field->size; field++) {
        const char *member = item + field->offset;
        uint64_t number = field->kind == WIRE_TEXT ? strlen(member) : load(member, field->size);

        at = put_number(at, number);
        if (field->kind == WIRE_TEXT)
            at = mempcpy(at, member, number);
    }
    return at;
}

void section_write(struct bytes *out, uint64_t type, const struct wire_field *fields,
                   const void *items, size_t count, size_t item_size)
{
    uint64_t field_count = 0, text_mask = 0;

    for (; fields[field_count].size; field_count++)
        text_mask |= (uint64_t)(fields[field_count].kind == WIRE_TEXT) << field_count;
    wire_write_number(out, type);
    vector_extend(out, LENGTH_BYTES);

    size_t start = out->count;

    wire_write_number(out, count);
    wire_write_number(out, field_count);
    wire_write_number(out, text_mask);
    for (size_t i = 0; i < count; i++) {
        const char *end = put_item(reserve(out, item_size + field_count * NUMBER_BYTES), fields,
                                   (const char *)items + i * item_size);

        out->count = (size_t)(end - out->items);
    }
    for (size_t i = 0; i < LENGTH_BYTES; i++)
        out->items[start - LENGTH_BYTES + i] =
            (char)(((out->count - start) >> 7 * i & 0x7f) | (i + 1 < LENGTH_BYTES ? 0x80 : 0));
}

static uint64_t fail(struct wire_reader *reader)
{
    reader->failed = true;
    reader->at = reader->end;
    return 0;
}

uint64_t wire_read_number(struct wire_reader *reader)
{
    uint64_t number = 0;

    for (int shift = 0; shift < 64 && reader->at < reader->end; shift += 7) {
        number |= (uint64_t)(*reader->at & 0x7f) << shift;
        if (*reader->at++ < 0x80)
            return number;
    }
    return fail(reader);
}

/* Reads a length, and returns a reader of that many bytes. */
static struct wire_reader read_bytes(struct wire_reader *reader)
{
    uint64_t length = wire_read_number(reader);

    if (length > (uint64_t)(reader->end - reader->at))
        length = fail(reader);
    reader->at += length;
    return (struct wire_reader){reader->at - length, reader->at, reader->failed};
}

struct section section_open(struct wire_reader *reader)
{
    struct section section = {.type = wire_read_number(reader)};
    struct wire_reader *values = &section.values;

    *values = read_bytes(reader);
    section.count = wire_read_number(values);
    section.field_count = wire_read_number(values);
    section.text_mask = wire_read_number(values);
    if (values->failed || !section.field_count || section.field_count > FIELD_LIMIT ||
        section.count > (uint64_t)(values->end - values->at) / section.field_count)
        section.count = section.field_count = fail(reader);
    return section;
}

static void read_field(struct wire_reader *reader, const struct wire_field *field, char *member)
{
    if (field->kind == WIRE_TEXT) {
        struct wire_reader text = read_bytes(reader);
        size_t length = (size_t)(text.end - text.at);

        *(char *)mempcpy(member, text.at, length < field->size ? length : fail(reader)) = '\0';
        return;
    }

    uint64_t number = wire_read_number(reader);

    if (field->size == sizeof(uint64_t))
        memcpy(member, &number, sizeof(uint64_t));
    else if (number >> (field->kind == WIRE_FLAG ? 1 : 8 * field->size))
        fail(reader);
    else if (field->size == sizeof(uint32_t))
        memcpy(member, &number, sizeof(uint32_t));
    else
        *member = (char)number;
}

uint64_t section_match(const struct section *section, const struct wire_field *fields)
{
    uint64_t known = 0;

    for (; fields[known].size; known++)
        if (known == section->field_count ||
            (section->text_mask >> known & 1) != (fields[known].kind == WIRE_TEXT))
            return 0;
    return known;
}

bool section_read(struct section *section, const struct wire_field *fields, void *items,
                  size_t item_size)
{
    struct wire_reader *values = &section->values;
    uint64_t known = section_match(section, fields);

    if (!known)
        return false;
    for (size_t i = 0; i < section->count && !values->failed; i++) {
        for (const struct wire_field *field = fields; field->size; field++)
            read_field(values, field, (char *)items + i * item_size + field->offset);
        for (uint64_t unknown = known; unknown < section->field_count; unknown++) {
            if (section->text_mask >> unknown & 1)
                read_bytes(values);
            else
                wire_read_number(values);
        }
    }
    return !values->failed && values->at == values->end;
}
