/* rusage COMMAND...: runs it, then prints as JSON what getrusage says of it and of this process. */
#include <err.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    double cpu_seconds = 0;
    long faults = 0;
    int status;
    pid_t child;

    if (argc < 2 || posix_spawnp(&child, argv[1], nullptr, nullptr, argv + 1, environ) != 0 ||
        waitpid(child, &status, 0) < 0)
        errx(2, "cannot run the command");
    for (int who = RUSAGE_CHILDREN; who <= RUSAGE_SELF; who++) {
        struct rusage used;

        getrusage(who, &used);
        cpu_seconds += (double)(used.ru_utime.tv_sec + used.ru_stime.tv_sec) +
                       (double)(used.ru_utime.tv_usec + used.ru_stime.tv_usec) / 1e6;
        faults += used.ru_minflt + used.ru_majflt;
    }
    printf("{\"cpu_seconds\":%.6f,\"page_faults\":%ld}\n", cpu_seconds, faults);
    return status != 0;
}
