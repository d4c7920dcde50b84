/* The functions of an ELF file, from the file itself or its separate debug file. */
#pragma once

#include <libelf.h>

#include "symbol/symbol_table.h"

constexpr int BUILD_ID_SIZE = 2 * 64 + 1;

struct elf_file {
    Elf *elf; /* NULL if the file is something else, or too large */
    bool too_large;
    Elf *debug;
    int debug_fd;
    char build_id[BUILD_ID_SIZE]; /* in hex; empty if it has none */
};

/* Borrows `fd`. */
void elf_file_open(struct elf_file *file, int fd);
/* Our own vDSO, which is that of every 64-bit process. */
void elf_file_open_vdso(struct elf_file *file);
void elf_file_close(struct elf_file *file);

/* If the file at `path` is stripped, looks for its debug file below `root`, where gdb would. */
void elf_file_find_debug(struct elf_file *file, int root, const char *path);

/* Adds the functions by their offset in the file. The names last until it is closed. */
void elf_file_read_symbols(const struct elf_file *file, struct symbol_table *table);
