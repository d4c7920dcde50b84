#include "base/shared_text.h"

void shared_text_set(struct shared_text **table, struct shared_text **held, const char *text)
{
    if (*held && strcmp((*held)->text, text) == 0)
        return;

    size_t length = strlen(text);
    struct shared_text *shared;

    HASH_FIND(hh, *table, text, length, shared);
    if (!shared) {
        shared = memory_new(1, sizeof(*shared) + length + 1);
        memcpy(shared->text, text, length + 1);
        HASH_ADD_KEYPTR(hh, *table, shared->text, length, shared);
    }
    shared->holders++;
    shared_text_release(table, *held);
    *held = shared;
}

void shared_text_release(struct shared_text **table, struct shared_text *held)
{
    if (!held || --held->holders)
        return;
    HASH_DEL(*table, held);
    free(held);
}
