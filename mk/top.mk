# The cost of pmu-top's live view. TESTS='GLOB...' chooses by name.

TOP_BENCH := $(BUILD)/tests/top-bench
TOP_BENCH_OBJECTS := $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard tests/bench/top/*.c) \
	tests/bench/agent/crowd.c tests/bench/agent/figures.c $(wildcard tests/system/support/*.c))

.PHONY: bench-top

$(TOP_BENCH): $(TOP_BENCH_OBJECTS) $(ARCHIVE)
	$(LINK_SUITE)

BENCHES += bench-top
bench-top: $(TOP_BENCH) $(PROGRAMS)
	$(SUDO) $< $(SYSTEM_ARGUMENTS)
