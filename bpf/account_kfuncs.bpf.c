/* The accounting programs for newer kernels; see kfuncs.bpf.h. */
#define WITH_KFUNCS
#include "account.bpf.c" /* NOLINT(bugprone-suspicious-include) */
