# Sysfs trees of machines that we lack, for the tests of events and of pmuctl.

FIXTURES := $(patsubst tests/fixtures/%.sysfs,$(BUILD)/fixtures/%/.expanded,\
	$(wildcard tests/fixtures/*.sysfs))

$(BUILD)/fixtures/%/.expanded: tests/fixtures/%.sysfs tests/fixtures/expand
	tests/fixtures/expand $< $(@D)
	@touch $@

$(patsubst tests/unit/%.c,$(BUILD)/tests/%,$(wildcard tests/unit/event*_test.c tests/unit/ratio_test.c)): \
	| $(FIXTURES)
$(patsubst tests/unit/%.c,$(BUILD)/tests/%,$(wildcard tests/unit/pmuctl*_test.c)): | $(FIXTURES) \
	$(BUILD)/bin/pmuctl
