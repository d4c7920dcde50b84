#include "base/text.h"

#include <stdint.h>
#include <string.h>
#include <unictype.h>
#include <unistr.h>

void text_clean(char *clean, const char *raw, size_t limit)
{
    const uint8_t *from = (const uint8_t *)raw;
    const uint8_t *end = from + strnlen(raw, limit);
    uint8_t *to = (uint8_t *)clean;

    while (from < end) {
        ucs4_t character;

        from += u8_mbtouc(&character, from, (size_t)(end - from));
        if (uc_is_cntrl(character) && character != '\n' && character != '\t')
            character = 0xFFFD;
        to += u8_uctomb(to, character, 4);
    }
    *to = '\0';
}
