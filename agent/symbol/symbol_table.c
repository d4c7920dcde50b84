#include "symbol/symbol_table.h"

#include "base/cleanup.h"
#include "base/text.h"
#include "base/vector.h"
#include "symbol/allowance.h"

constexpr int READ_SIZE = 1 << 16;
constexpr int KALLSYMS_LIMIT = 1 << 30;
constexpr int LONGEST_KERNEL_FUNCTION = 1 << 17; /* kallsyms has no sizes, and modules leave gaps */

void symbol_table_add(struct symbol_table *table, struct symbol symbol)
{
    *vector_extend(table, 1) = symbol;
}

static int compare_starts(const void *left, const void *right)
{
    const struct symbol *a = left, *b = right;

    return (a->start > b->start) - (a->start < b->start);
}

void symbol_table_sort(struct symbol_table *table)
{
    uint64_t reach = 0;

    if (table->count)
        qsort(table->items, table->count, sizeof(*table->items), compare_starts);
    for (size_t i = 0, next = 0; i < table->count; i++) {
        struct symbol *symbol = &table->items[i];

        while (next < table->count && table->items[next].start <= symbol->start)
            next++;
        if (symbol->rank == SYMBOL_UNSIZED && next < table->count)
            symbol->end = MIN(symbol->end, table->items[next].start);
        symbol->reach = reach = MAX(reach, symbol->end);
    }
}

const struct symbol *symbol_table_find(const struct symbol_table *table, uint64_t address)
{
    const struct symbol *best = nullptr;
    size_t after = 0;

    for (size_t high = table->count; after < high;) {
        size_t middle = (after + high) / 2;

        if (table->items[middle].start <= address)
            after = middle + 1;
        else
            high = middle;
    }
    while (after-- > 0 && table->items[after].reach > address)
        if (table->items[after].end > address && (!best || table->items[after].rank > best->rank))
            best = &table->items[after];
    return best;
}

void symbol_table_destroy(struct symbol_table *table)
{
    free(table->items);
    free(table->text);
    *table = (struct symbol_table){};
}

/* Only whole lines, up to the first NUL: a JIT may be in the middle of writing one. */
static char *read_lines(int fd, size_t limit)
{
    char *text = nullptr;
    size_t length = 0, capacity = 0;

    for (bool more = true; more;) {
        size_t room = MIN(READ_SIZE, limit - length);

        text = memory_grow(text, &capacity, length + room + 1, 1);

        ssize_t got = read(fd, text + length, room);
        size_t kept = got > 0 ? strnlen(text + length, (size_t)got) : 0;

        length += kept;
        more = got > 0 && kept == (size_t)got;
    }

    char *last = memrchr(text, '\n', length);

    *(last ?: text) = '\0';
    return text;
}

/* Each line is "ADDRESS TYPE NAME", then perhaps "\t[MODULE]". */
void symbol_table_read_kallsyms(struct symbol_table *table, int fd)
{
    for (char *rest = table->text = read_lines(fd, KALLSYMS_LIMIT), *line;
         (line = strsep(&rest, "\n"));) {
        uint64_t start = strtoull(line, &line, 16);

        if (!start || strnlen(line, 4) < 4 || !strchr("tTwW", line[1]))
            continue;

        char *file = line + 3;
        const char *name = strsep(&file, "\t");
        bool ends_text = strcmp(name, "_etext") == 0 || strcmp(name, "_einittext") == 0;

        symbol_table_add(table, (struct symbol){
                                    .start = start,
                                    .end = ends_text ? start : start + LONGEST_KERNEL_FUNCTION,
                                    .name = name,
                                    .file = file,
                                });
    }
    symbol_table_sort(table);
}

/* Each line is "ADDRESS SIZE NAME". Code is replaced, so later lines win, and part of a map
 * would give wrong names. */
void symbol_table_read_jit_map(struct symbol_table *table, int fd)
{
    uint32_t rank = SYMBOL_UNSIZED;
    off_t length = lseek(fd, 0, SEEK_HOLE);

    if (length <= 0 || lseek(fd, 0, SEEK_SET) < 0 ||
        !allowance_take(ALLOWANCE_JIT, (uint64_t)length))
        return;
    for (char *rest = table->text = read_lines(fd, (size_t)length), *line;
         (line = strsep(&rest, "\n"));) {
        uint64_t start = strtoull(line, &line, 16);
        uint64_t size = strtoull(line, &line, 16);

        if (*line != ' ' || !*(line = text_trim(line)))
            continue;
        if (!allowance_take(ALLOWANCE_JIT, sizeof(struct symbol))) {
            symbol_table_destroy(table);
            return;
        }
        symbol_table_add(
            table,
            (struct symbol){.start = start, .end = start + size, .name = line, .rank = ++rank});
    }
    symbol_table_sort(table);
}
