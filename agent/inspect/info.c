/* pmuctl info: the PMUs, what they can do, and what stands in the way. */
#include <string.h>

#include "base/file.h"
#include "base/log.h"
#include "counter/probe.h"
#include "inspect/host.h"
#include "inspect/inspect.h"

static const char *const role_names[] = {
    [PMU_CORE] = "core",
    [PMU_UNCORE] = "uncore",
    [PMU_FREE_RUNNING] = "free-running",
    [PMU_SOFTWARE] = "software",
    [PMU_TRACEPOINT] = "tracepoint",
    [PMU_OTHER] = "not a counter",
};

/* Adds each matching file's content, under its name up to any dot. */
static void add_files(json_object *object, const struct pmu *pmu, const char *pattern)
{
    CLEANUP(globfree) glob_t paths;
    size_t count = directory_glob(pmu->path, pattern, &paths);

    for (size_t i = 0; i < count; i++) {
        char text[256], *name = basename(paths.gl_pathv[i]);

        if (file_read(text, sizeof(text), "%s", paths.gl_pathv[i]) == 0)
            json_add_text(object, strsep(&name, "."), text);
    }
}

static long read_capability(const struct pmu *pmu, const char *name)
{
    char text[24];

    file_read(text, sizeof(text), "%s/caps/%s", pmu->path, name);
    return strtol(text, nullptr, 0);
}

/* AMD and Arm sample precisely through a PMU of its own. */
static const char *precise_mechanism(const struct pmu_set *pmus, const struct pmu *core)
{
    for (size_t i = 0; i < pmus->count; i++) {
        if (pmu_matches(&pmus->items[i], "ibs_op"))
            return "IBS";
        if (pmu_matches(&pmus->items[i], "arm_spe"))
            return "SPE";
    }
    return read_capability(core, "max_precise") > 0 ? "PEBS" : nullptr;
}

static void add_probe(json_object *object, json_object *obstacles, const struct pmu *pmu)
{
    struct core_probe probe = probe_core(pmu, true);
    const struct processor_pmu *facts = &probe.facts;
    int total = facts->fixed_count < 0 || facts->programmable_count < 0
                    ? -1
                    : facts->fixed_count + facts->programmable_count;

    json_add_text(object, "version", facts->version[0] ? facts->version : nullptr);

    json_object *counters = json_add_object(object, "counters");

    json_add_number(counters, "total", total);
    json_add_number(counters, "fixed", facts->fixed_count);
    json_add_number(counters, "fixed_bits", facts->fixed_width);
    json_add_number(counters, "programmable", facts->programmable_count);
    json_add_number(counters, "programmable_bits", facts->programmable_width);
    json_add_number(counters, "free", probe.free_count);
    json_add_number(object, "tried_on_cpu", probe.cpu);
    json_add_number(object, "read_ns", probe.read_ns);
    json_add_flag(object, "overflow", probe.interrupts);

    if (probe.free_count < 0)
        obstacle_add(obstacles, "untried",
                     "could not try the counters of %s; run as root, on one of its CPUs",
                     pmu->name);
    else if (probe.free_count == 0)
        obstacle_add(obstacles, "busy",
                     "other perf users hold every counter of %s, so more events would multiplex",
                     pmu->name);
    if (probe.counts == 0)
        obstacle_add(obstacles, "dead_pmu",
                     "%s accepts events but counts almost nothing; its hypervisor is at fault",
                     pmu->name);
    else if (probe.interrupts == 0)
        obstacle_add(obstacles, "no_overflow",
                     "%s does not interrupt, so its events cannot be sampled", pmu->name);
}

/* `obstacles` is NULL for a sysfs tree that is not this machine's, where nothing can be tried. */
static void describe_pmu(json_object *object, json_object *obstacles, const struct pmu_set *pmus,
                         const struct pmu *pmu)
{
    json_add_text(object, "name", pmu->name);
    json_add_text(object, "kind", role_names[pmu->role]);
    json_add_number(object, "type", pmu->type);
    json_add_cpus(object, "cpus", &pmu->cpus);
    if (pmu->role == PMU_CORE) {
        const char *precise = precise_mechanism(pmus, pmu);

        if (obstacles)
            add_probe(object, obstacles, pmu);
        json_add_flag(object, "precise", precise != nullptr);
        json_add_text(object, "precise_through", precise);
        json_add_flag(object, "last_branch", read_capability(pmu, "branches") > 0);
    } else if (pmu->role == PMU_SOFTWARE && obstacles) {
        json_add_number(object, "read_ns", probe_read_ns("minor-faults:u"));
    }
    add_files(json_add_object(object, "attributes"), pmu, "format/*");
    add_files(json_add_object(object, "units"), pmu, "events/*.unit");
    add_files(json_add_object(object, "capabilities"), pmu, "caps/*");
}

int inspect_info(const struct inspect_settings *settings)
{
    CLEANUP(json_object_putp) json_object *root = json_object_new_object();
    CLEANUP(json_object_putp)
    json_object *obstacles = settings->sysfs ? nullptr : json_object_new_object();
    CLEANUP(pmu_set_destroy) struct pmu_set pmus;
    struct error error;

    if (pmu_set_load(&pmus, settings->sysfs, &error) < 0) {
        log_message("%s", error.text);
        return settings->sysfs ? EXIT_USAGE : EXIT_RUNTIME;
    }
    if (obstacles)
        host_describe(root, obstacles, &pmus);

    json_object *list = json_add_array(root, "pmus");

    for (enum pmu_role role = PMU_CORE; role <= PMU_OTHER; role++)
        for (size_t i = 0; i < pmus.count; i++)
            if (pmus.items[i].role == role)
                describe_pmu(json_add_item(list), obstacles, &pmus, &pmus.items[i]);
    if (obstacles)
        json_object_object_add(root, "obstacles", TAKE_PTR(obstacles));

    if (settings->json)
        report_print_json(root);
    else
        report_print_outline(root, 0);
    return EXIT_SUCCESS;
}
