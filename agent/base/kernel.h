/* What loading any BPF program takes, and the words for when it is missing. */
#pragma once

#include "base/error.h"

/* Checks privilege and BTF, silences libbpf unless verbose, and raises the descriptor limit. */
int kernel_prepare(struct error *error);

/* Explains libbpf's `result` from doing `what` to the programs, and returns it. */
int kernel_explain(int result, const char *what, struct error *error);
