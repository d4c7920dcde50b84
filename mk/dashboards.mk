# The dashboards and rules: against Grafana's schema, in promtool, and in a running Prometheus.

DASHBOARDS := $(wildcard dashboards/*.json)
SCHEMA_PREFIX := $(BUILD)/grafana-schema
GUEST_SCRAPES := $(BUILD)/guest-scrapes.txt
DASHBOARD_SUITE := $(BUILD)/tests/dashboard-tests
RULES_BENCH := $(BUILD)/tests/rules-bench

.PHONY: bench-rules test-dashboards test-dashboard-schema test-rules

$(SCHEMA_PREFIX)/.installed: tests/dashboards/package.json
	install -D -m 644 -t $(@D) $<
	npm install --loglevel=error --prefix $(@D) --engine-strict --ignore-scripts --no-audit --no-fund
	@touch $@

test-dashboard-schema: $(SCHEMA_PREFIX)/.installed
	tests/dashboards/check-schema $(SCHEMA_PREFIX) $(DASHBOARDS)

test-rules:
	promtool check rules --lint-fatal dashboards/*.yml
	promtool test rules tests/dashboards/rules/*.yml

$(DASHBOARD_SUITE): $(addprefix $(BUILD)/obj/tests/dashboards/,\
	board.o fleet.o history.o ranges.o recorded.o)
$(RULES_BENCH): $(addprefix $(BUILD)/obj/tests/bench/,rules.o agent/figures.o)
$(DASHBOARD_SUITE) $(RULES_BENCH): $(patsubst %.c,$(BUILD)/obj/%.o,\
		$(addprefix tests/dashboards/,replay.c servers.c) $(wildcard tests/system/support/*.c)) \
		$(ARCHIVE)
	$(LINK_SUITE)

test-dashboards: test-dashboard-schema test-rules $(DASHBOARD_SUITE) all $(BUILD)/tests/workload
	$(MAKE) -s guest GUEST=arm6.1-1 COMMAND="$$(cat tests/dashboards/guest-load)" \
		>$(GUEST_SCRAPES) || { grep -v ^pmu_ $(GUEST_SCRAPES); false; }
	$(SUDO) env GUEST_SCRAPES=$(GUEST_SCRAPES) $(DASHBOARD_SUITE) $(SYSTEM_ARGUMENTS)

BENCHES += bench-rules
bench-rules: $(RULES_BENCH)
	$(SUDO) $<
