#include "base/log.h"
#include "base/streams.h"
#include "service/service.h"

int main(int argc, char **argv)
{
    struct error error;
    int status;

    streams_reserve();

    struct configuration *configuration = configuration_read(argc, argv, &status);

    if (!configuration || service_run(configuration, &error) == 0)
        return status;
    log_message("%s", error.text);
    return EXIT_RUNTIME;
}
