/* The names are as systemd, systemd-run, snapd and the container runtimes make them. */
#include "export/workload.h"
#include "support.h"

#define ID "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
#define SYSTEM "/system.slice/"
#define USER "/user.slice/user-1000.slice/"

UNIT_TEST(a_workload_outlives_its_cgroups)
{
    static const char *const cases[][2] = {
        {SYSTEM "db.service/child", "db.service"},
        {SYSTEM "system-postgresql.slice/postgresql@15-main.service", "postgresql@15-main.service"},
        {SYSTEM "system-redis.slice/redis@6379.service", "redis@6379.service"},
        {SYSTEM "run-user-1000.mount", "run-user-1000.mount"},
        {SYSTEM "web.service/libpod-payload-" ID, "web.service"},
        {"/machine.slice/machine-qemu\\x2d1\\x2ddb.scope", "machine-qemu\\x2d1\\x2ddb.scope"},
        {"/init.scope", "init.scope"},
        {"/batch/7", "/batch/7"},
        {"/", "/"},
        {"(other)", "(other)"},

        {SYSTEM "docker-" ID ".scope", "(containers)"},
        {SYSTEM ID "-5f2c9a1b7e3d4c60.service", "(containers)"},
        {"/docker/" ID, "(containers)"},
        {"/kubepods/pod8a1f03c2-77de-4b09-9c55-0e6d2f41b7aa", "(containers)"},

        {USER "session-4.scope", "(logins)"},
        {USER "session-c12.scope", "(logins)"},
        {USER "user@1000.service/app.slice/app-gnome-terminal-4242.scope", "(logins)"},

        {SYSTEM "run-u217.service", "(transient)"},
        {SYSTEM "run-p4242-i4243.service", "(transient)"},
        {SYSTEM "run-r0123456789abcdef0123456789abcdef.scope", "(transient)"},
        {SYSTEM "snap.lxd.lxc-8a1f03c2-77de-4b09-9c55-0e6d2f41b7aa.scope", "(transient)"},
        {SYSTEM "backup-4242.scope", "(transient)"},

        {SYSTEM "sshd@3-192.0.2.1:22-192.0.2.9:50122.service", "sshd@.service"},
        {SYSTEM "sshd@3-fe80::1:22-fe80::9:50122.service", "sshd@.service"},
        {SYSTEM "systemd-coredump@0-4242-0.service", "systemd-coredump@.service"},
    };
    char name[CGROUP_NAME_SIZE];

    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        struct cgroup_owner owner = cgroup_owner(cases[i][0]);

        workload_name(name, cases[i][0], &owner);
        assert_string_equal(name, cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_workload_outlives_its_cgroups)};

    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
