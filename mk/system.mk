# The system suite: every tests/system/*.c in one program, which drives the built programs.
# TESTS='GLOB...' chooses tests by name.

SYSTEM_SUITE := $(BUILD)/tests/system-tests
SYSTEM_OBJECTS := $(patsubst %.c,$(BUILD)/obj/%.o,\
	$(wildcard tests/system/*.c tests/system/support/*.c))
SYSTEM_HELPERS := $(patsubst tests/system/programs/%.c,$(BUILD)/tests/%,\
	$(wildcard tests/system/programs/*.c))
SYSTEM_FILES := $(PROGRAMS) $(SYSTEM_SUITE) $(SYSTEM_HELPERS) $(BUILD)/tests/refuse_times.so
SYSTEM_ARGUMENTS := $(foreach glob,$(TESTS),'$(glob)')

.PHONY: test-system

$(SYSTEM_SUITE): $(SYSTEM_OBJECTS) $(ARCHIVE)
	$(LINK_SUITE)

# Static, so that thousands can start in an emulated guest; the sanitizers do not allow that.
$(SYSTEM_HELPERS): $(BUILD)/tests/%: $(BUILD)/obj/tests/system/programs/%.o \
		$(BUILD)/obj/tests/system/support/load.o
	@mkdir -p $(@D)
	$(LINK) $(if $(findstring -fsanitize,$(CFLAGS)),,-static) $^ -o $@

# In a static program, GCC's start-up code indexes the unwind tables, which takes 140,000
# instructions that a test would count. Its calls are weak, so under other names they are skipped.
$(BUILD)/tests/workload: private LINK += \
	-Wl,--wrap=__register_frame_info,--wrap=__deregister_frame_info

$(BUILD)/tests/refuse_times.so: tests/system/preload/refuse_times.c $(FLAGS_STAMP)
	@mkdir -p $(@D)
	$(COMPILE) -fPIC -shared $< -o $@

test-system: $(SYSTEM_FILES)
	$(SUDO) $(SYSTEM_SUITE) $(SYSTEM_ARGUMENTS)
