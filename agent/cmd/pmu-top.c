#include <locale.h>

#include "base/streams.h"
#include "top/run.h"

int main(int argc, char **argv)
{
    CLEANUP(count_request_destroy) struct count_request request = {};
    struct top_settings settings;
    struct error error;
    int status;

    streams_reserve();
    if (!top_settings_parse(&settings, argc, argv, &status))
        return status;
    if (count_request_make(&request, &settings.counting, &error) < 0)
        return run_fail(EXIT_USAGE, &error);
    /* Only the character set: numbers are written in one way everywhere. */
    setlocale(LC_CTYPE, "");
    if (settings.command)
        return run_command(&settings, &request);
    return settings.live ? run_live(&settings, &request) : run_frames(&settings, &request);
}
