#include "http/server_process.h"

#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <signal.h>
#include <string.h>
#include <sys/capability.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "base/cleanup.h"
#include "base/log.h"
#include "http/channel.h"
#include "http/server.h"

constexpr int NOBODY = 65534;

#define AT(field) offsetof(struct http_settings, field)
const struct option_spec http_options[] = {
    {"listen", 0, "ADDR:PORT", listen_address_parse, AT(address), "127.0.0.1:19766",
     "Where to serve; port 0 picks a free one"},
    {"user", 0, "NAME", option_string, AT(user), nullptr,
     "Who the HTTP process runs as, if started by root [nobody]"},
    {"tls-cert", 0, "FILE", option_string, AT(secrets.certificate), nullptr,
     "Serve HTTPS with this PEM certificate and its chain"},
    {"tls-key", 0, "FILE", option_string, AT(secrets.key), nullptr, "The certificate's PEM key"},
    {"basic-auth-file", 0, "FILE", option_string, AT(secrets.logins), nullptr,
     "Admit only the NAME:PASSWORD lines of this file"},
    {},
};

struct identity {
    uid_t user;
    gid_t group;
};

static int find_identity(struct identity *identity, const char *name, struct error *error)
{
    const struct passwd *entry = name ? getpwnam(name) : nullptr;

    if (name && (!entry || entry->pw_uid == 0))
        return error_set(error, EINVAL, "--user: '%s' is %s", name,
                         entry ? "root, which may not serve HTTP" : "not a user here");
    *identity =
        entry ? (struct identity){entry->pw_uid, entry->pw_gid} : (struct identity){NOBODY, NOBODY};
    return 0;
}

int http_settings_check(const struct http_settings *settings, struct error *error)
{
    CLEANUP(secrets_wipe) struct secrets secrets;

    return secrets_read(&secrets, &settings->secrets, error)
               ?: find_identity(&(struct identity){}, settings->user, error);
}

static int drop_privilege(const struct identity *identity, struct error *error)
{
    /* With no_new_privs the bounding set gives nothing, so it is emptied only where allowed. */
    for (cap_value_t capability = 0; cap_drop_bound(capability) == 0; capability++)
        continue;
    if (geteuid() == 0 &&
        (setgroups(0, nullptr) < 0 || setgid(identity->group) < 0 || setuid(identity->user) < 0))
        return error_set(error, errno,
                         "cannot stop being root: %m; allow CAP_SETUID and CAP_SETGID");

    cap_t none = cap_init();
    int result = cap_set_proc(none);

    cap_free(none);
    /* The death signal comes last, since a change of user clears it. */
    if (result < 0 || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 || prctl(PR_SET_DUMPABLE, 0) < 0 ||
        prctl(PR_SET_PDEATHSIG, SIGKILL) < 0)
        return error_set(error, errno, "cannot give up capabilities: %m");
    return 0;
}

[[noreturn]] static void run_child(const struct identity *identity, const struct secrets *secrets,
                                   int listener, int channel)
{
    struct error error;

    prctl(PR_SET_NAME, "pmu-agent-http");
    if (drop_privilege(identity, &error) == 0 &&
        http_serve(listener, channel, secrets, &error) == 0)
        _exit(EXIT_SUCCESS);
    log_message("%s", error.text);
    _exit(EXIT_RUNTIME);
}

int http_process_start(struct http_process *process, const struct http_settings *settings,
                       struct error *error)
{
    struct identity identity = {NOBODY, NOBODY};
    int ends[2];
    CLEANUP(secrets_wipe) struct secrets secrets;
    int result = secrets_read(&secrets, &settings->secrets, error)
                     ?: find_identity(&identity, settings->user, error);

    *process = (struct http_process){.channel = -1,
                                     .address = settings->address,
                                     .scheme = settings->secrets.key ? "https" : "http"};
    if (result < 0)
        return result;

    CLEANUP(closep) int listener = listener_open(&process->address, error);

    if (listener < 0)
        return listener;
    if (secrets.login_count && !settings->secrets.key &&
        !listen_address_is_loopback(&process->address))
        log_message("passwords will cross the network unencrypted; add --tls-cert and --tls-key");
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return error_set(error, errno, "cannot make a socket pair: %m");
    process->channel = ends[0];
    process->pid = fork();
    if (process->pid == 0) {
        close(ends[0]);
        run_child(&identity, &secrets, listener, ends[1]);
    }
    result = process->pid < 0 ? error_set(error, errno, "cannot start the HTTP process: %m") : 0;
    close(ends[1]);
    if (result == 0 && channel_receive_request(process->channel) != CHANNEL_READY)
        return error_set(error, EPIPE, "the HTTP process did not start");
    return result;
}

void http_process_stop(struct http_process *process)
{
    closep(&process->channel);
    if (process->pid <= 0)
        return;
    kill(process->pid, SIGKILL);
    waitpid(process->pid, nullptr, 0);
    process->pid = 0;
}
