#include "base/options.h"

#include <errno.h>
#include <getopt.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/log.h"

constexpr int OPTION_LIMIT = 64;
constexpr int FIRST_LONG_CODE = 256;
constexpr int HELP_COLUMN = 28;

struct common_settings {
    bool help, version, verbose;
};

static const struct option_spec common_specs[] = {
    {"verbose", 'v', nullptr, option_flag, offsetof(struct common_settings, verbose), nullptr,
     "Add libbpf's and the verifier's messages"},
    {"help", 'h', nullptr, option_flag, offsetof(struct common_settings, help), nullptr,
     "Show this help"},
    {"version", 'V', nullptr, option_flag, offsetof(struct common_settings, version), nullptr,
     "Show the version"},
    {},
};

/* Every group's options in one list, beside getopt's view of them. */
struct option_index {
    const struct option_spec *specs[OPTION_LIMIT];
    void *targets[OPTION_LIMIT];
    bool given[OPTION_LIMIT];
    const char *values[OPTION_LIMIT]; /* as given */
    struct option longs[OPTION_LIMIT + 1];
    char letters[2 * OPTION_LIMIT + 1];
    int count;
};

static void index_group(struct option_index *index, const struct option_group *group)
{
    for (const struct option_spec *spec = group->specs; spec->name; spec++) {
        int i = index->count++;
        char *letter = strchr(index->letters, '\0');

        index->specs[i] = spec;
        index->targets[i] = (char *)group->settings + spec->offset;
        index->longs[i] = (struct option){spec->name, spec->value_name != nullptr, nullptr,
                                          spec->letter ? spec->letter : FIRST_LONG_CODE + i};
        if (spec->letter) {
            letter[0] = spec->letter;
            letter[1] = spec->value_name ? ':' : '\0';
        }
    }
}

static void print_help(const struct command_line *command, const struct option_index *index)
{
    printf("Usage: %s %s\n\nOptions:\n", program_invocation_short_name, command->usage);
    for (int i = 0; i < index->count; i++) {
        const struct option_spec *spec = index->specs[i];
        int width = spec->letter ? printf("  -%c, ", spec->letter) : printf("      ");

        width += printf("--%s %s", spec->name, spec->value_name ? spec->value_name : "");
        printf("%*s%s", width < HELP_COLUMN ? HELP_COLUMN - width : 1, "", spec->help);
        if (spec->initial)
            printf(" [%s]", spec->initial);
        putchar('\n');
    }
    printf("\nExamples:\n%s", command->examples);
}

static bool apply(const struct option_index *index, int i, const char *text)
{
    struct error error;

    if (index->specs[i]->parse(index->targets[i], text, &error) >= 0)
        return true;
    log_message("--%s: %s", index->specs[i]->name, error.text);
    return false;
}

/* A later value replaces an earlier one, as wrappers expect. But whoever names two things to
 * observe wants both, so an option that can take only one of them must say so. */
static bool selects_one(const struct option_spec *spec)
{
    static const char *const selectors[] = {"pid", "cgroup", "cpus", "filter"};

    for (size_t i = 0; i < ARRAY_SIZE(selectors); i++)
        if (strcmp(spec->name, selectors[i]) == 0)
            return !strstr(spec->value_name, ",...");
    return false;
}

static bool apply_argument(struct option_index *index, int i, const char *text)
{
    const char *earlier = index->values[i];

    if (earlier && selects_one(index->specs[i]) && strcmp(earlier, text) != 0) {
        log_message("--%s: given twice, as '%s' and as '%s'; it takes one value",
                    index->specs[i]->name, earlier, text);
        return false;
    }
    index->given[i] = true;
    index->values[i] = text;
    return apply(index, i, text);
}

static bool apply_arguments(struct option_index *index, int argc, char **argv)
{
    for (int i = 0; i < index->count; i++)
        if (index->specs[i]->initial && !apply(index, i, index->specs[i]->initial))
            return false;

    optind = 0;
    for (int code; (code = getopt_long(argc, argv, index->letters, index->longs, nullptr)) != -1;) {
        int i = 0;

        while (i < index->count && index->longs[i].val != code)
            i++;
        if (i == index->count) {
            log_message("--help lists the options");
            return false;
        }
        if (!apply_argument(index, i, optarg))
            return false;
    }
    return true;
}

const struct option_spec *options_find(const struct option_index *index, const char *name)
{
    for (int i = 0; i < index->count; i++)
        if (strcmp(index->specs[i]->name, name) == 0)
            return index->specs[i];
    return nullptr;
}

bool options_given(const struct option_index *index, const char *name)
{
    for (int i = 0; i < index->count; i++)
        if (index->given[i] && strcmp(index->specs[i]->name, name) == 0)
            return true;
    return false;
}

int options_supply(struct option_index *index, const struct option_spec *spec, const char *text,
                   struct error *error)
{
    for (int i = 0; i < index->count; i++)
        if (index->specs[i] == spec && !index->given[i])
            return spec->parse(index->targets[i], text, error);
    return 0;
}

int options_parse(const struct command_line *command, int argc, char **argv, int *exit_status)
{
    struct common_settings common = {};
    struct option_index index = {};
    struct error error;

    for (const struct option_group *group = command->groups; group->specs; group++)
        index_group(&index, group);
    index_group(&index, &(struct option_group){common_specs, &common});

    *exit_status = EXIT_USAGE;
    if (!apply_arguments(&index, argc, argv))
        return -1;
    if (optind < argc && !command->takes_operands) {
        log_message("unexpected argument '%s'; --help lists the options", argv[optind]);
        return -1;
    }

    if (command->supplement && !common.help && !common.version &&
        command->supplement(command->context, &index, &error) < 0) {
        log_message("%s", error.text);
        return -1;
    }

    *exit_status = EXIT_SUCCESS;
    log_verbose = common.verbose;
    if (common.help)
        print_help(command, &index);
    else if (common.version)
        printf("%s %s\n", program_invocation_short_name, PMU_VERSION);
    return common.help || common.version ? -1 : optind;
}
