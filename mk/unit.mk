# Unit tests: one program for each tests/unit/*_test.c, run plain and under ASan and UBSan.

UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/tests/%,$(wildcard tests/unit/*_test.c))
UNIT_SUPPORT := $(patsubst %.c,$(BUILD)/obj/%.o,$(filter-out %_test.c,$(wildcard tests/unit/*.c)))
SANITIZED := BUILD=$(BUILD)/sanitized \
	CFLAGS='-O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all'

.PHONY: test-unit test-sanitized

$(BUILD)/tests/%_test: $(BUILD)/obj/tests/unit/%_test.o $(UNIT_SUPPORT) $(ARCHIVE)
	$(LINK_SUITE)

test-unit: $(UNIT_TESTS)
	@set -e; for program in $^; do $$program; done

test-sanitized:
	$(MAKE) $(SANITIZED) test-unit
