# libFuzzer on the event parser. `make test` runs it briefly, from a fixed seed; for a real search:
#
# make test-fuzz FUZZ_OPTIONS=-max_total_time=600

FUZZ_OPTIONS ?= -seed=1 -runs=5000 -max_total_time=20
FUZZ_BUILD := $(BUILD)/fuzz
FUZZ_SOURCES := tests/fuzz/event_list.c $(wildcard agent/event/*.c) \
	$(addprefix agent/base/,cpu_list.c error.c file.c)

.PHONY: test-fuzz

$(FUZZ_BUILD)/event_list: $(FUZZ_SOURCES) $(wildcard agent/event/*.h agent/base/*.h)
	@mkdir -p $(@D)
	$(CLANG) -std=gnu11 -O1 -g $(INCLUDES) $(DEFINES) -fsanitize=fuzzer,address,undefined \
		-fno-sanitize-recover=all $(FUZZ_SOURCES) -lpfm -o $@

# Each line of the seed file becomes one input of a fresh corpus.
TEST_SUITES += test-fuzz
test-fuzz: $(FUZZ_BUILD)/event_list $(FIXTURES)
	rm -rf $(FUZZ_BUILD)/corpus
	mkdir $(FUZZ_BUILD)/corpus
	split -l 1 tests/fuzz/event_list.seeds $(FUZZ_BUILD)/corpus/
	LIBPFM_FORCE_PMU=skx PMU_FIXTURES=$(BUILD)/fixtures $< -verbosity=0 \
		-max_len=600 -timeout=10 -artifact_prefix=$(FUZZ_BUILD)/ $(FUZZ_OPTIONS) $(FUZZ_BUILD)/corpus
