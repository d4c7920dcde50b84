# libFuzzer on each tests/fuzz/NAME.c. `make test` runs them briefly, from a fixed seed; for a real
# search:
#
# make test-fuzz[-NAME] FUZZ_OPTIONS=-max_total_time=600

FUZZ_RUNS := 100000
FUZZ_OPTIONS ?= -seed=1 -runs=$(FUZZ_RUNS) -max_total_time=20
FUZZ_BUILD := $(BUILD)/fuzz
FUZZERS := $(basename $(notdir $(wildcard tests/fuzz/*.c)))

.PHONY: fuzzers test-fuzz $(FUZZERS:%=test-fuzz-%)

FUZZ_FLAGS := -O1 -g -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all

# They link the whole archive, so that an input goes on to the code that really takes it.
fuzzers:
	$(MAKE) BUILD=$(FUZZ_BUILD) CC=$(CLANG) CFLAGS='$(FUZZ_FLAGS)' $(FUZZERS:%=$(FUZZ_BUILD)/%)

$(FUZZERS:%=$(BUILD)/%): $(BUILD)/%: $(BUILD)/obj/tests/fuzz/%.o $(ARCHIVE)
	$(LINK) -fsanitize=fuzzer $^ $(LIBRARIES) -o $@

test-fuzz-event_list: $(FIXTURES)
test-fuzz-event_list: FUZZ_RUNS := 5000
test-fuzz-control_snapshot: FUZZ_RUNS := 10000

# Each line of NAME.seeds becomes one input of a fresh corpus.
$(FUZZERS:%=test-fuzz-%): test-fuzz-%: fuzzers
	rm -rf $(FUZZ_BUILD)/$*.corpus
	mkdir $(FUZZ_BUILD)/$*.corpus
	split -l 1 $(or $(wildcard tests/fuzz/$*.seeds),/dev/null) $(FUZZ_BUILD)/$*.corpus/
	LIBPFM_FORCE_PMU=skx PMU_FIXTURES=$(BUILD)/fixtures $(FUZZ_BUILD)/$* -verbosity=0 \
		-max_len=600 -timeout=10 -artifact_prefix=$(FUZZ_BUILD)/$*. $(FUZZ_OPTIONS) $(FUZZ_BUILD)/$*.corpus

test-fuzz: $(FUZZERS:%=test-fuzz-%)
