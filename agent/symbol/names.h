/* The names of functions and files, as text to show. */
#pragma once

#include "symbol/symbol_table.h"

/* An untrusted name as one line of valid text, for the caller to free. */
char *name_clean(const char *raw);
/* The same, and demangled. */
char *name_of_symbol(const struct symbol *symbol);
