/* A shared library, whose work is in a function that it does not export. */
#include "hotspot.h"

#ifndef PLUGIN_WORK
#define PLUGIN_WORK red_work
#endif

void plugin_run(uint64_t pages);

HOTSPOT static void PLUGIN_WORK(uint64_t pages)
{
    touch_new_pages(pages, nullptr);
}

HOTSPOT void plugin_run(uint64_t pages)
{
    PLUGIN_WORK(pages);
}
