#include "top/print.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/param.h>

#include "base/invoker.h"

int printer_open(struct printer *printer, const struct top_settings *settings, struct error *error)
{
    const char *path = settings->output;

    *printer = (struct printer){.settings = settings};

    bool to_file = path && strcmp(path, "-") != 0;
    int standard = settings->command && !path ? STDERR_FILENO : STDOUT_FILENO;
    /* A stream of our own is buffered, which stderr is not. */
    int fd = to_file ? invoker_open_output(path, O_CREAT | O_TRUNC, error)
                     : fcntl(standard, F_DUPFD_CLOEXEC, 3);

    if (to_file && fd < 0)
        return fd;
    printer->out = fdopen(fd, "w");
    return printer->out ? 0 : error_set(error, errno, "cannot write the results: %m");
}

void printer_close(struct printer *printer)
{
    fclosep(&printer->out);
    table_release(&printer->table);
}

int printer_print(struct printer *printer, const struct ledger *ledger, struct error *error)
{
    const struct top_settings *settings = printer->settings;
    bool for_scripts = settings->json || settings->csv;
    const struct query query = {
        .scope = settings->scope,
        .filter = settings->filter,
        .idle = settings->idle || (for_scripts && settings->scope == BY_CPU),
        .fold = !for_scripts && !settings->command && !settings->choice.pids.count &&
                settings->limit != 0,
        .tree = settings->tree,
    };

    table_gather(&printer->table, ledger, &query);
    fields_make(&printer->fields, &ledger->shown, settings->scope, settings->command);
    printer->sort =
        fields_find_sort(&printer->fields, &ledger->shown, settings->scope, settings->sort);
    table_sort(&printer->table, printer->sort, settings->reverse);

    size_t rows = MIN(printer->table.order.count, settings->limit ?: SIZE_MAX);

    if (settings->json)
        print_json(printer, rows);
    else if (settings->csv)
        print_csv(printer, rows);
    else
        print_table(printer);
    printer->printed++;
    if (fflush(printer->out) != 0 || ferror(printer->out))
        return error_set(error, errno, "cannot write the results: %m");
    return 0;
}
