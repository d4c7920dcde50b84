/* The man pages, the completion and the packaged configuration, against the programs. */
#include "support/client.h"
#include "support/test.h"

/* Prints the words that bash would offer at the end of the line in $1. */
static const char completer[] = ". /usr/share/bash-completion/bash_completion\n"
                                ". packaging/completion.bash\n"
                                "COMP_LINE=$1 COMP_POINT=${#1}\n"
                                "read -ra COMP_WORDS <<<\"${1//=/ = }\"\n"
                                "[[ $1 != *' ' ]] || COMP_WORDS+=('')\n"
                                "COMP_CWORD=$((${#COMP_WORDS[@]} - 1))\n"
                                "_pmu \"${COMP_WORDS[0]}\"\n"
                                "echo \" ${COMPREPLY[*]} \"";

static const char *complete(const char *line)
{
    return command_output(command_run(0, "bash", "-c", completer, "bash", line));
}

static const char *shell(const char *line)
{
    return command_output(command_run(0, "sh", "-c", line));
}

static char *next_line(char **text)
{
    char *line = strsep(text, "\n");

    return line && *line ? line : nullptr;
}

/* The line of --help must be in the page word for word, whatever the spacing. */
static void check_options(const char *command, const char *page)
{
    char *lines =
        format("%s", shell(format("%s --help | grep -E '^ +(-., )?--' | tr -s ' '", command)));
    const char *offered = complete(format("%s --", command));

    check_contains(lines, "--version");
    for (const char *line; (line = next_line(&lines));) {
        const char *option = strstr(line, "--");

        check_contains(page, line);
        check_contains(offered, format(" %.*s ", (int)strcspn(option, " "), option));
    }
}

static const char *read_page(const char *program)
{
    struct command *man = command_run(
        0, "sh", "-c", "LC_ALL=C MANWIDTH=500 man --warnings -l \"$0\" | tr -s ' \n' ' '",
        format("%s/../man/%s.1", suite_directory(), program));

    assert_string_equal(command_errors(man), "");
    return command_output(man);
}

SYSTEM_TEST(every_option_is_in_the_man_pages_and_the_completion, NEEDS_HOST)
{
    const char *page = read_page("pmuctl"), *offered = complete("pmuctl ");
    char *commands = format("%s", shell("pmuctl --help | grep -oP '^  \\K[a-z-]+(?=  )'"));

    check_options("pmu-agent", read_page("pmu-agent"));
    check_options("pmu-top", read_page("pmu-top"));
    check_contains(commands, "explain\n");
    for (const char *command; (command = next_line(&commands));) {
        check_contains(offered, format(" %s ", command));
        check_contains(page, format(" %s pmuctl %s ", command, command));
        check_options(format("pmuctl %s", command), page);
    }
}

SYSTEM_TEST(values_are_completed, NEEDS_HOST)
{
    write_text(scratch_path("some.conf"), "");
    assert_string_equal(complete("pmu-top --by c"), " comm cgroup cpu \n");
    assert_string_equal(complete("pmu-agent --accounting=ex"), " exact \n");
    assert_string_equal(complete("pmu-agent -e cycles,minor-f"), " cycles,minor-faults \n");
    assert_string_equal(complete("pmuctl explain @bra"), " @branch \n");
    assert_string_equal(complete("pmuctl profile --format f"), " folded \n");
    assert_string_equal(complete("pmu-agent --user roo"), " root \n");
    assert_string_equal(complete("pmu-agent --interval "), "  \n");
    check_contains(complete(format("pmu-agent --config %s", scratch_path("so"))), "/some.conf");
}

SYSTEM_TEST(the_packaged_configuration_shows_real_keys_and_defaults, NEEDS_HOST)
{
    const char *help = shell("pmu-agent --help | tr -s ' '");
    char *keys = format("%s", shell("grep -oP '^#\\K[a-z-]+(?= = )' packaging/pmu-agent.conf"));

    check_contains(keys, "listen\n");
    for (const char *key; (key = next_line(&keys));)
        check_contains(help, format(" --%s ", key));

    char *defaults =
        format("%s", shell("grep -P '^#(max-|listen|user)' packaging/pmu-agent.conf | tr -d '# '"));

    for (char *value; (value = next_line(&defaults));) {
        const char *line = strstr(help, format(" --%s ", strsep(&value, "=")));

        check_contains(format("%.*s", (int)strcspn(line, "\n"), line), format("[%s]", value));
    }
    client_start_agent(WORDS("--config=packaging/pmu-agent.conf"));
}

/* Debian builds Prometheus without Kubernetes discovery, so a file stands in for that. */
SYSTEM_TEST(the_scrape_configuration_keeps_agents_and_names_them_by_node, NEEDS_HOST)
{
    const char *configuration = scratch_path("prometheus.yml");
    const char *pods = "";

    for (const char *const *name = WORDS("pmu-agent", "other"); *name; name++)
        pods = format("%s- targets: ['127.0.0.1:19766']\n  labels:\n"
                      "    __meta_kubernetes_pod_label_app_kubernetes_io_name: %s\n"
                      "    __meta_kubernetes_pod_container_port_name: metrics\n"
                      "    __meta_kubernetes_pod_node_name: node-of-%s\n",
                      pods, *name, *name);
    write_text(scratch_path("pods.yml"), pods);
    write_text(configuration, shell("sed '/kubernetes_sd_configs/,/names:/c\\    file_sd_configs: "
                                    "[files: [pods.yml]]' packaging/kubernetes/prometheus.yml"));

    const char *targets = command_output(command_run(0, "promtool", "check", "service-discovery",
                                                     "--timeout=2s", configuration, "pmu-agent"));

    check_equal(count_lines(targets, "\"labels\": {}"), 1);
    check_contains(targets, "\"instance\": \"node-of-pmu-agent\"");
}
