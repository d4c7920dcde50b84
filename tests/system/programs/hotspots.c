/* hotspots [WORK ARGUMENT]...: does known work in known functions, with frame pointers. */
#include <dlfcn.h>
#include <err.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "../../profile/hotspot.h"

constexpr int PAGES = 500; /* for work whose argument is a name */
constexpr int PAGES_AT_ONCE = 100;

HOTSPOT static void heavy_loop(uint64_t rounds)
{
    count_down(3 * rounds);
}

HOTSPOT static void light_loop(uint64_t rounds)
{
    count_down(rounds);
}

/* Turns of uneven length, so that no period can lock onto them. */
HOTSPOT static void loops(uint64_t turns)
{
    for (uint64_t turn = 0; turn < turns; turn++) {
        uint64_t rounds = 200000 + turn * 7919 % 100000;

        heavy_loop(rounds);
        light_loop(rounds);
    }
}

HOTSPOT static void heavy_faults(void)
{
    touch_new_pages(3 * PAGES_AT_ONCE, nullptr);
}

HOTSPOT static void light_faults(void)
{
    touch_new_pages(PAGES_AT_ONCE, nullptr);
}

/* 400 faults a turn. */
HOTSPOT static void faults(uint64_t turns)
{
    while (turns-- > 0) {
        heavy_faults();
        light_faults();
    }
}

HOTSPOT static void *in_thread(void *turns)
{
    faults(*(uint64_t *)turns);
    return nullptr;
}

static void thread(uint64_t turns)
{
    pthread_t id;

    pthread_create(&id, nullptr, in_thread, &turns);
    pthread_join(id, nullptr);
}

HOTSPOT static void *outlive_leader(void *leader)
{
    pthread_join(*(pthread_t *)leader, nullptr);
    raise(SIGSTOP);
    faults(1);
    exit(0);
}

/* The first thread exits, and a second stops the process before it works. */
static void hand_over(uint64_t)
{
    static pthread_t leader, heir;

    leader = pthread_self();
    pthread_create(&heir, nullptr, outlive_leader, &leader);
    pthread_exit(nullptr);
}

/* Faults at every depth, so that each has a stack of its own. */
HOTSPOT static void recurse(uint64_t depth)
{
    if (depth > 1)
        recurse(depth - 1);
    touch_new_pages(1, nullptr);
}

HOTSPOT static void cart_total(uint64_t pages) __asm__("_ZNK4shop4CartIiE5totalEm");
static void cart_total(uint64_t pages)
{
    touch_new_pages(pages, nullptr);
}

static void read_clock(uint64_t times)
{
    for (struct timespec now; times > 0; times--)
        clock_gettime(CLOCK_MONOTONIC, &now);
}

static void naps(uint64_t count)
{
    while (count-- > 0) {
        light_loop(50000);
        usleep(100);
    }
}

static void sleep_ms(uint64_t milliseconds)
{
    usleep((useconds_t)milliseconds * 1000);
}

static void stop(uint64_t)
{
    raise(SIGSTOP);
}

extern const char __start_template[], __stop_template[];

HOTSPOT __attribute__((section("template"), used, no_stack_protector,
                       no_sanitize("address", "undefined"))) static void
jit_template(char *memory, size_t size, size_t page)
{
    touch_each(memory, size, page);
}

/* Runs a copy of the template, and only then names it, as a runtime does that writes at exit. */
static void jit(const char *name)
{
    size_t size = (uintptr_t)__stop_template - (uintptr_t)__start_template;
    char *code = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char path[64];

    memcpy(code, __start_template, size);
    __builtin___clear_cache(code, code + size);
    mprotect(code, size, PROT_READ | PROT_EXEC);
    touch_new_pages(PAGES, (void (*)(char *, size_t, size_t))code);
    snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());

    FILE *map = fopen(path, "w");

    if (!map)
        err(1, "%s", path);
    fprintf(map, "%p %zx replaced\n%lx %zx %s\r\n", (void *)code, size, (long)code, size, name);
    fclose(map);
}

/* Unloads the one before, whose addresses it then takes. */
static void plugin(const char *path)
{
#ifdef HOTSPOTS_DYNAMIC
    static void *library;

    if (library)
        dlclose(library);
    if (!(library = dlopen(path, RTLD_NOW)))
        errx(1, "%s", dlerror());
    sleep_ms(500);
    ((void (*)(uint64_t))dlsym(library, "plugin_run"))(PAGES);
#else
    errx(2, "a static program cannot load %s", path);
#endif
}

static const struct work {
    const char *name;
    void (*counted)(uint64_t);
    void (*named)(const char *);
} works[] = {
    {"loops", loops, nullptr},
    {"faults", faults, nullptr},
    {"thread", thread, nullptr},
    {"recurse", recurse, nullptr},
    {"cart", cart_total, nullptr},
    {"clock", read_clock, nullptr},
    {"naps", naps, nullptr},
    {"sleep-ms", sleep_ms, nullptr},
    {"stop", stop, nullptr},
    {"jit", nullptr, jit},
    {"plugin", nullptr, plugin},
    {"hand-over", hand_over, nullptr},
    {},
};

int main(int argc, char **argv)
{
    for (int i = 1; i + 1 < argc; i += 2) {
        const struct work *work = works;

        while (work->name && strcmp(work->name, argv[i]) != 0)
            work++;
        if (work->counted)
            work->counted(strtoull(argv[i + 1], nullptr, 10));
        else if (work->named)
            work->named(argv[i + 1]);
        else
            errx(2, "unknown work: %s", argv[i]);
    }
    return 0;
}
