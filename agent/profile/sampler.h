/* The profiling programs, loaded and joined to their events. */
#pragma once

#include "profile/groups.h"
#include "profile/selection.h"
#include "profile/stream.h"

struct sampler {
    const struct profile_plan *plan;
    struct sample_groups groups;
    struct profile_bpf *object;
    struct profile_cpu *cpus;
    size_t cpus_size;
    struct stream stream;
    uint64_t started_ns, elapsed_ns;
};

int sampler_open(struct sampler *sampler, const struct profile_plan *plan,
                 const struct selection *selection, struct profile *profile, struct error *error);
void sampler_close(struct sampler *sampler);

int sampler_start(struct sampler *sampler, struct error *error);
/* Completes the profile. */
int sampler_stop(struct sampler *sampler, struct error *error);

/* Once stopped: gives the profile the symbols of its kernel addresses. */
void sampler_name_kernel(const struct sampler *sampler);

/* The counts of samples and losses so far, over all CPUs. */
struct profile_cpu sampler_totals(const struct sampler *sampler);

/* Once stopped: takes the events of --with that a hypervisor may have filtered out of the plan and
 * the profile. */
void sampler_drop_silent_events(const struct sampler *sampler, struct profile_plan *plan);

/* Once stopped: says how many samples were taken, and everything that it knows to be missing. */
void sampler_log_outcome(const struct sampler *sampler);
