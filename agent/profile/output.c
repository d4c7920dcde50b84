#include "profile/output.h"

#include <errno.h>
#include <fcntl.h>

#include "base/cleanup.h"
#include "base/invoker.h"
#include "base/text.h"

enum {
    FORMAT_TOP,
    FORMAT_FOLDED,
    FORMAT_SVG,
    FORMAT_PPROF,
    FORMAT_COUNT
};

static const struct output_format {
    const char *name, *extensions;
    void (*write)(const struct profile_report *report, FILE *out);
} formats[FORMAT_COUNT] = {
    [FORMAT_TOP] = {"top", "txt", profile_write_table},
    [FORMAT_FOLDED] = {"folded", "folded|collapsed", profile_write_folded},
    [FORMAT_SVG] = {"svg", "svg", profile_write_svg},
    [FORMAT_PPROF] = {"pprof", "pprof|prof|pb|gz", profile_write_pprof},
};

/* A table under such a name would not open. Other endings, such as a date, promise nothing. */
#define FOREIGN_EXTENSIONS "html|htm|json|csv|tsv|xml|png|jpg|jpeg|pdf|svgz|data|jfr|speedscope"

static int choose_format(const struct output_settings *settings, struct error *error)
{
    const char *names[FORMAT_COUNT], *dot = settings->path ? strrchr(settings->path, '.') : nullptr;
    int chosen = FORMAT_TOP;

    for (int i = 0; i < FORMAT_COUNT; i++) {
        names[i] = formats[i].name;
        if (dot && text_is_one_of(dot + 1, formats[i].extensions))
            chosen = i;
    }
    if (!settings->format && dot && text_is_one_of(dot + 1, FOREIGN_EXTENSIONS))
        return error_set(error, EINVAL,
                         "-o %s: no report is in that format; end the name in .svg, .pb.gz, "
                         ".folded or .txt, or give --format",
                         settings->path);
    if (settings->format &&
        (chosen = option_choose(names, FORMAT_COUNT, settings->format, error)) < 0)
        error_prefix(error, "--format");
    return chosen;
}

int output_open(struct output *output, const struct output_settings *settings,
                const struct sampling_settings *sampling, struct error *error)
{
    int format = choose_format(settings, error);

    *output = (struct output){.file = stdout};
    if (format < 0)
        return format;
    output->format = &formats[format];
    if (sampling->branches && format != FORMAT_TOP)
        return error_set(error, EINVAL, "only --format top can show --branches");
    if (sampling->with.count && format == FORMAT_FOLDED)
        return error_set(error, EINVAL,
                         "folded stacks have one count; for --with use top, svg or pprof");
    if (!settings->path || strcmp(settings->path, "-") == 0)
        return format == FORMAT_PPROF && isatty(STDOUT_FILENO)
                   ? error_set(error, EINVAL, "pprof's format is binary; add -o profile.pb.gz")
                   : 0;

    int fd = invoker_open_output(settings->path, O_CREAT | O_EXCL, error);

    output->path = settings->path;
    output->created = fd >= 0;
    if (fd == -EEXIST)
        fd = invoker_open_output(settings->path, 0, error);
    output->file = nullptr;
    if (fd < 0)
        return -EIO;
    if (!(output->file = fdopen(fd, "w")))
        return error_set(error, EIO, "cannot write %s: %m", settings->path);
    return 0;
}

void output_close(struct output *output)
{
    if (output->path && output->file)
        fclose(output->file);
    if (output->path && output->created)
        invoker_unlink(output->path);
    *output = (struct output){};
}

bool output_needs_stdout(const struct output *output)
{
    return !output->path && output->format != &formats[FORMAT_TOP];
}

int output_write(struct output *output, const struct profile_report *report, struct error *error)
{
    /* EINVAL is from a pipe or a device. */
    bool ready = !output->path || ftruncate(fileno(output->file), 0) == 0 || errno == EINVAL;

    if (ready)
        output->format->write(report, output->file);
    if (!ready || fflush(output->file) != 0 || ferror(output->file)) {
        clearerr(output->file);
        return error_set(error, EIO, "cannot write %s: %m", output->path ?: "the report");
    }
    output->created = false;
    return 0;
}
