# The agent, built with ASan and UBSan, under storms.
#
# make test-storm [STORM_SECONDS=60] [STOP_SECONDS=3]   part of `make test`
# make soak                                             the same for 20 minutes

STORM_SUITE := $(BUILD)/tests/storm-tests
STORM_SECONDS ?= 60
STOP_SECONDS ?= 3

.PHONY: test-storm soak

$(STORM_SUITE): $(patsubst %.c,$(BUILD)/obj/%.o,\
		$(wildcard tests/storm/*.c tests/system/support/*.c)) $(ARCHIVE)
	$(LINK_SUITE)

test-storm: $(STORM_SUITE)
	$(MAKE) $(SANITIZED) $(BUILD)/sanitized/bin/pmu-agent
	$(SUDO) env PMU_STORM_PROGRAMS=$(abspath $(BUILD))/sanitized/bin \
		PMU_STORM_SECONDS=$(STORM_SECONDS) PMU_STOP_SECONDS=$(STOP_SECONDS) \
		$(STORM_SUITE) $(SYSTEM_ARGUMENTS)

soak:
	$(MAKE) test-storm STORM_SECONDS=1200 STOP_SECONDS=30
