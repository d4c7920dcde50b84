/* TLS and basic authentication. The test's directory is one that only root can enter. */
#include "support/client.h"
#include "support/test.h"

constexpr int CURL_TLS_REFUSED = 35;
constexpr int CURL_UNTRUSTED = 60;

struct key_pair {
    const char *certificate, *key;
};

static struct key_pair make_key_pair(const char *name)
{
    struct key_pair pair = {scratch_path(format("%s.crt", name)),
                            scratch_path(format("%s.key", name))};

    command_run(0, "openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                "ec_paramgen_curve:P-256", "-nodes", "-subj", "/CN=test", "-addext",
                "subjectAltName=IP:127.0.0.1", "-out", pair.certificate, "-keyout", pair.key);
    return pair;
}

static const char *logins_file(const char *text)
{
    write_text(scratch_path("logins"), text);
    return scratch_path("logins");
}

SYSTEM_TEST(tls_serves_whole_pages_and_refuses_old_versions, NEEDS_HOST)
{
    struct key_pair pair = make_key_pair("server");
    const char *base = client_start_agent(WORDS("--tls-cert", pair.certificate, "--tls-key",
                                                pair.key, "--basic-auth-file", logins_file("a:b")));
    const char *url = format("%s/metrics", base), *port = strrchr(base, ':') + 1;

    check_contains(url, "https://127.0.0.1:");
    /* Half a handshake holds up nobody. */
    client_open(&(struct agent){.port = (uint16_t)strtoul(port, nullptr, 10)}, 1,
                "\x16\x03\x01\x02");
    for (const char *const *way = WORDS("--tlsv1.3", "--compressed"); *way; way++) {
        const char *page = curl(0, "--cacert", pair.certificate, "--user", "a:b", *way, url);

        check_equal(metrics_sum(metrics_parse(page), "pmu_agent_build_info"), 1);
    }
    check_contains(curl(0, "--cacert", pair.certificate, "--tls-max", "1.2", "--include", url),
                   " 401 ");
    curl(CURL_TLS_REFUSED, "--cacert", pair.certificate, "--tlsv1.0", "--tls-max", "1.1",
         "--ciphers", "DEFAULT@SECLEVEL=0", url);
    curl(CURL_UNTRUSTED, "--cacert", make_key_pair("other").certificate, url);
}

SYSTEM_TEST(only_a_listed_login_gets_the_metrics, NEEDS_HOST)
{
    const char *path = logins_file("\xef\xbb\xbf"
                                   "# a comment\rold:first\r\n\r\n\r new : p\xc3\xa4ss: w#rd \r\n");
    const char *base = client_start_agent(WORDS("--basic-auth-file", path));
    const char *url = format("%s/metrics", base);

    for (const char *const *good = WORDS("old:first", "new:p\xc3\xa4ss: w#rd"); *good; good++)
        check_contains(curl(0, "--user", *good, url), "pmu_agent_build_info");
    for (const char *const *bad =
             WORDS("old:firs", "old:first1", "old:", ":first", "new:first", "OLD:first", ":");
         *bad; bad++)
        assert_string_equal(curl(0, "--user", *bad, url), "a name and password are needed\n");
    for (const char *const *bad = WORDS("Basic", "Basic !!!!", "Basic b2xk", "Bearer first"); *bad;
         bad++)
        check_contains(curl(0, "--head", "--header", format("Authorization: %s", *bad), url),
                       " 401 ");
    check_contains(curl(0, "--head", base), "WWW-Authenticate: Basic realm=\"pmu-agent\"");
    assert_string_equal(curl(0, format("%s/healthz", base)), "ok\n");
}

static void check_refused(const char *const *options, const char *cause)
{
    const char *const *agent = WORDS("pmu-agent", "--listen=127.0.0.1:0", "--socket=none");
    const char *errors =
        command_errors(command_expect(command_start(words_join(agent, options), nullptr), 2));

    check_equal(count_lines(errors, ""), 1);
    check_contains(errors, cause);
    check(!strstr(errors, "s3cret"), "a password is shown: %s", errors);
}

SYSTEM_TEST(a_bad_secret_file_takes_one_line, NEEDS_HOST)
{
    struct key_pair pair = make_key_pair("server"), other = make_key_pair("other");
    const char *missing = scratch_path("missing");

    check_refused(WORDS("--tls-cert", pair.certificate), "--tls-key");
    check_refused(WORDS("--tls-key", pair.key), "--tls-cert");
    check_refused(WORDS("--tls-cert", pair.certificate, "--tls-key", missing), "No such file");
    check_refused(WORDS("--tls-cert", pair.certificate, "--tls-key", other.key), "do not match");
    check_refused(WORDS("--tls-cert", pair.key, "--tls-key", pair.certificate), "PEM");
    check_refused(WORDS("--tls-cert", logins_file(""), "--tls-key", logins_file("")), "PEM");
    check_refused(WORDS("--basic-auth-file", missing), "No such file");
    check_refused(WORDS("--basic-auth-file", logins_file(format("a:%070000d", 0))), "too large");
    check_refused(WORDS("--basic-auth-file", logins_file("# nobody\n")), "no NAME:PASSWORD");
    check_refused(WORDS("--basic-auth-file", logins_file("a:b\ns3cret\n")), "logins:2: ");
    check_refused(WORDS("--basic-auth-file", logins_file("a:\n")), "logins:1: ");
    check_refused(WORDS("--basic-auth-file", logins_file("a:$2y$05$s3cret\n")), "hash");
}
