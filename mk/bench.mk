# Benchmarks, which print ratios to a baseline of the same run and never fail on a timing.
# For the agent's, TESTS='GLOB...' chooses by name.

AGENT_BENCH := $(BUILD)/tests/agent-bench
AGENT_BENCH_OBJECTS := $(patsubst %.c,$(BUILD)/obj/%.o,\
	$(filter-out %.bpf.c,$(wildcard tests/bench/agent/*.c)) $(wildcard tests/system/support/*.c))

.PHONY: bench bench-agent

vpath %.bpf.c tests/bench/agent
$(BUILD)/obj/tests/bench/agent/baseline.o $(BUILD)/tidy/tests/bench/agent/baseline.ok: \
	$(BUILD)/skeleton/floor.skel.h

$(AGENT_BENCH): $(AGENT_BENCH_OBJECTS) $(ARCHIVE)
	$(LINK_SUITE)

BENCHES += bench-agent
bench-agent: $(AGENT_BENCH) $(PROGRAMS) $(BUILD)/tests/workload
	$(SUDO) $< $(SYSTEM_ARGUMENTS)

bench:
	@set -e; for bench in $(BENCHES); do $(MAKE) $$bench; done
