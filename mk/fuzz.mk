# libFuzzer on each tests/fuzz/NAME.c. `make test` runs them briefly, from a fixed seed; for a real
# search:
#
# make test-fuzz[-NAME] FUZZ_OPTIONS=-max_total_time=600

FUZZ_RUNS := 100000
FUZZ_OPTIONS ?= -seed=1 -runs=$(FUZZ_RUNS) -max_total_time=20
FUZZ_BUILD := $(BUILD)/fuzz
FUZZERS := $(basename $(notdir $(wildcard tests/fuzz/*.c)))

.PHONY: test-fuzz $(FUZZERS:%=test-fuzz-%)

# What each one is compiled with.
$(FUZZ_BUILD)/event_list: $(wildcard agent/event/*.c) agent/base/cpu_list.c agent/base/file.c
$(FUZZ_BUILD)/control_request $(FUZZ_BUILD)/control_snapshot: agent/control/protocol.c \
	agent/account/snapshot.c $(addprefix agent/base/,log.c memory.c option_values.c)

$(FUZZ_BUILD)/%: tests/fuzz/%.c agent/base/error.c $(wildcard agent/*/*.h)
	@mkdir -p $(@D)
	$(CLANG) -std=gnu11 -O1 -g $(INCLUDES) $(DEFINES) -fsanitize=fuzzer,address,undefined \
		-fno-sanitize-recover=all $(filter %.c,$^) -lpfm -lm -o $@

test-fuzz-event_list: $(FIXTURES)
test-fuzz-event_list: FUZZ_RUNS := 5000

# Each line of NAME.seeds becomes one input of a fresh corpus.
$(FUZZERS:%=test-fuzz-%): test-fuzz-%: $(FUZZ_BUILD)/%
	rm -rf $<.corpus
	mkdir $<.corpus
	split -l 1 $(or $(wildcard tests/fuzz/$*.seeds),/dev/null) $<.corpus/
	LIBPFM_FORCE_PMU=skx PMU_FIXTURES=$(BUILD)/fixtures $< -verbosity=0 \
		-max_len=600 -timeout=10 -artifact_prefix=$<. $(FUZZ_OPTIONS) $<.corpus

TEST_SUITES += test-fuzz
test-fuzz: $(FUZZERS:%=test-fuzz-%)
