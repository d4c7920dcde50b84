#include "symbol/names.h"

#include <dlfcn.h>
#include <libiberty/demangle.h>
#include <setjmp.h>
#include <string.h>
#include <threads.h>

#include "base/log.h"
#include "base/memory.h"
#include "base/text.h"

constexpr int NAME_LIMIT = 4096;

char *name_clean(const char *raw)
{
    size_t length = strnlen(raw, NAME_LIMIT);
    char *clean = memory_new(TEXT_CLEAN_SIZE(length), 1);

    text_clean(clean, raw, length);
    for (char *at = clean; (at = strpbrk(at, "\n\t"));)
        *at = ' ';
    return clean;
}

struct demangled {
    char text[NAME_LIMIT + 1];
    size_t length;
    jmp_buf full;
};

static void append(const char *part, size_t length, void *argument)
{
    struct demangled *name = argument;

    for (size_t i = 0; i < length; i++) {
        if (name->length == NAME_LIMIT)
            longjmp(name->full, 1);
        name->text[name->length++] = part[i];
    }
}

static struct demanglers {
    typeof(&rust_demangle_callback) rust;
    typeof(&cplus_demangle_v3_callback) cplus;
} demanglers;

static void load_demanglers(void)
{
    void *library = dlopen("libdemangle.so", RTLD_NOW);

    if (library)
        demanglers = (struct demanglers){dlsym(library, "rust_demangle_callback"),
                                         dlsym(library, "cplus_demangle_v3_callback")};
    else
        log_message("C++ and Rust names stay mangled: %s", dlerror());
}

/* A name can double with every few bytes, and only a jump stops a demangler. */
static bool demangle(const char *mangled, struct demangled *name)
{
    const int options = DMGL_AUTO | DMGL_PARAMS | DMGL_ANSI;
    static once_flag once = ONCE_FLAG_INIT;

    if (mangled[0] != '_')
        return false;
    call_once(&once, load_demanglers);
    if (!demanglers.rust || !demanglers.cplus)
        return false;
    name->length = 0;
    if (setjmp(name->full))
        return true;
    /* Rust first, since its older names are also valid C++. */
    if (demanglers.rust(mangled, options, append, name))
        return true;
    name->length = 0;
    return demanglers.cplus(mangled, options, append, name);
}

char *name_of_symbol(const struct symbol *symbol)
{
    char bare[NAME_LIMIT];
    struct demangled name;

    text_copy(bare, sizeof(bare), symbol->name);
    /* A symbol's version is no part of the function's name. */
    *(strstr(bare, "@@") ?: strstr(bare, "@GLIBC") ?: strchr(bare, '\0')) = '\0';
    if (!demangle(bare, &name))
        return name_clean(bare);
    name.text[name.length] = '\0';
    return name_clean(name.text);
}
