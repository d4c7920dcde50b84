/* What loading any BPF program takes, and the words for when it is missing. */
#pragma once

#include <stddef.h>

#include "base/error.h"

struct bpf_map;

/* Checks privilege and BTF, silences libbpf unless verbose, and raises the soft limits. */
int kernel_prepare(struct error *error);

/* Whether the kernel's BTF has a function, type or member of that name. */
bool kernel_has_btf_name(const char *name);

/* Confidentiality lockdown takes bpf_probe_read_kernel and its relatives away. */
bool kernel_forbids_probe_reads(void);

/* Shares a BPF array's memory. NULL, with errno set, if that fails. */
void *kernel_map_array(const struct bpf_map *map, size_t size);

/* Explains libbpf's `result` from doing `what` to the programs, and returns it. */
int kernel_explain(int result, const char *what, struct error *error);
