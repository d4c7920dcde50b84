/* Named ranges of addresses, which may overlap. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct symbol {
    uint64_t start, end;
    uint64_t reach;   /* the highest end up to here, once sorted */
    const char *name; /* borrowed, and untrusted */
    const char *file; /* of a kernel module's symbol; else NULL */
    uint32_t rank;    /* the highest wins where ranges overlap; SYMBOL_UNSIZED is the lowest */
};

constexpr int SYMBOL_UNSIZED = 0; /* also ends where the next symbol starts */

struct symbol_table {
    struct symbol *items;
    size_t count, capacity;
    char *text; /* owned; what the names point into, if they come from a text file */
};

void symbol_table_add(struct symbol_table *table, struct symbol symbol);
/* Needed between adding and finding. */
void symbol_table_sort(struct symbol_table *table);
const struct symbol *symbol_table_find(const struct symbol_table *table, uint64_t address);
void symbol_table_destroy(struct symbol_table *table);

/* Add the symbols of a file in the format of /proc/kallsyms, or of a JIT's perf-PID.map. */
void symbol_table_read_kallsyms(struct symbol_table *table, int fd);
void symbol_table_read_jit_map(struct symbol_table *table, int fd);
