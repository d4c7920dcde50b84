/* The endpoint, as HTTP clients see it. */
#include "support/client.h"
#include "support/test.h"

#define FAMILY "# TYPE pmu_comm_cpu_seconds_total counter\n"

static const char *get(const struct agent *agent, const char *path, const char *headers)
{
    return agent_request(agent, format("GET %s HTTP/1.0\r\n%s\r\n", path, headers));
}

SYSTEM_TEST(each_path_and_method_has_its_answer, NEEDS_NOTHING)
{
    struct agent *agent = agent_start();
    const char *post = agent_request(agent, "POST /metrics HTTP/1.1\r\nHost: a\r\n\r\n");
    const char *head = agent_request(agent, "HEAD /metrics HTTP/1.0\r\n\r\n");

    check_contains(get(agent, "/metrics", ""), "Content-Type: text/plain; version=0.0.4");
    check_contains(get(agent, "/metrics?unknown=1", ""), FAMILY);
    check_contains(get(agent, "/healthz", ""), "\r\n\r\nok\n");
    check_contains(get(agent, "/", ""), "href=\"metrics\"");
    check_contains(get(agent, "/metrics/x", ""), " 404 ");
    check_contains(get(agent, "/metrics", "Content-Length: 1000000\r\n"), " 400 ");
    check_contains(get(agent, "/metrics", "Transfer-Encoding: chunked\r\n"), " 400 ");
    check_contains(post, " 405 ");
    check_contains(post, "Allow: GET, HEAD\r\n");

    check_contains(head, " 200 ");
    check_contains(head, "Content-Length: ");
    check(!strstr(head, "Content-Length: 0"), "HEAD does not give the page's length:\n%s", head);
    assert_string_equal(strstr(head, "\r\n\r\n"), "\r\n\r\n");

    for (const char *const *junk = WORDS("\r\n\r\nGET\r\n\r\n", "\xff\xfe /\x01 HTTP/9.9\r\n\r\n",
                                         "GET /metrics HTTP/1.1\r\nno colon\r\n\r\n");
         *junk; junk++)
        check(!strstr(agent_request(agent, *junk), " 200 "), "\"%s\" was served", *junk);
    check_contains(get(agent, "/metrics", format("X: %08000d\r\n", 0)), FAMILY);
    check_contains(get(agent, "/metrics", format("X: %016384d\r\n", 0)), " 431 ");
    check_contains(get(agent, format("/%016384d", 0), ""), " 414 ");
}

SYSTEM_TEST(gzip_is_sent_only_when_accepted, NEEDS_HOST)
{
    struct agent *agent = agent_start();
    const char *path = scratch_path("page.gz");
    const struct {
        const char *accepted;
        bool gzip;
    } cases[] = {
        {"gzip", true},      {"br, GZip;q=0.5", true},    {"identity", false},
        {"gzip;q=0", false}, {"gzip ; Q=0.0, br", false}, {"gzip, br;q=0", true},
    };

    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        const char *answer =
            get(agent, "/metrics", format("accept-encoding: %s\r\n", cases[i].accepted));

        check_equal(count_lines(answer, "Content-Encoding: gzip"), cases[i].gzip);
        check_equal(strstr(answer, FAMILY) == nullptr, cases[i].gzip);
        check_contains(answer, "Vary: Accept-Encoding, Accept\r\n");
    }

    const struct metrics *before = agent_scrape_now(agent);

    curl(0, "--header", "Accept-Encoding: gzip", "--output", path,
         format("http://127.0.0.1:%u/metrics", agent->port));

    struct metrics *unpacked = metrics_parse(command_output(command_run(0, "gzip", "-dc", path)));

    unpacked->answered_at = (double)clock_now_ns() / 1e9;
    check_promises((struct span){before, unpacked});
}

SYSTEM_TEST(one_ipv6_connection_serves_many_requests, NEEDS_HOST)
{
    const char *url = client_start_agent(WORDS("--listen=[::1]:0"));
    const char *answers = curl(0, "--write-out", "new connections: %{num_connects}\n",
                               format("%s/{metrics,missing,healthz,metrics}", url));

    check_contains(url, "http://[::1]:");
    check_equal(count_lines(answers, "# TYPE pmu_comm_cpu_seconds_total"), 2);
    check_equal(count_lines(answers, "new connections: 1"), 1);
    check_equal(count_lines(answers, "new connections: 0"), 3);
}

SYSTEM_TEST(a_bare_port_serves_both_families, NEEDS_GUEST)
{
    override_setting("/proc/sys/net/ipv6/bindv6only", "1");

    const char *port = strrchr(client_start_agent(WORDS("--listen=:0")), ':');

    for (const char *const *host = WORDS("127.0.0.1", "[::1]"); *host; host++) {
        const char *url = format("http://%s%s/metrics", *host, port);

        check_contains(command_output(command_run(0, "wget", "-qO-", url)), FAMILY);
    }
}

SYSTEM_TEST(a_port_in_use_takes_one_line, NEEDS_NOTHING)
{
    const char *address = format("127.0.0.1:%u", agent_start()->port);
    const char *errors =
        command_errors(command_run(1, "pmu-agent", "--socket=none", "--listen", address));

    check_equal(count_lines(errors, ""), 1);
    check_contains(errors, format("%s: Address already in use", address));
    check_contains(errors, "--listen");
}

SYSTEM_TEST(a_stuck_collector_is_waited_for_only_once, NEEDS_GUEST)
{
    struct agent *agent = agent_start();
    const struct metrics *before = agent_scrape(agent);
    uint64_t stopped_ns = clock_now_ns();

    check_call(kill(agent->command->pid, SIGSTOP));
    for (int i = 0; i < 10; i++)
        check_contains(get(agent, i % 2 ? "/healthz" : "/metrics", ""), " 503 ");
    check_range((double)(clock_now_ns() - stopped_ns) / 1e9, 4, 9);
    check_call(kill(agent->command->pid, SIGCONT));
    check_promises((struct span){before, agent_scrape(agent)});
}
