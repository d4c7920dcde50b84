# Compiling and linking. Every file in agent/cmd is a program; the rest is one archive, from which
# each program takes, and links the libraries for, only what it uses.

# One short line for each file. V=1 shows the commands instead, and -s nothing.
ifndef V
.SILENT:
endif
SAY = $(if $(V)$(findstring s,$(firstword -$(MAKEFLAGS))),,printf '  %-5s %s\n' $1 $(patsubst $(BUILD)/%,%,$2);)

STANDARD := -std=gnu23
WARNINGS := -Wall -Wextra -Wshadow -Wconversion -Wformat=2 -Wundef -Wvla -Wwrite-strings \
	-Wstrict-prototypes -Wmissing-prototypes $(WERROR)
INCLUDES := -Iagent -Iinclude -isystem $(BUILD)/skeleton
DEFINES := -D_GNU_SOURCE -DPMU_VERSION='"$(VERSION)"'
TARGET_FLAGS := $(if $(SYSROOT),--sysroot=$(SYSROOT))
COMPILE = $(CC) $(STANDARD) $(TARGET_FLAGS) $(WARNINGS) $(INCLUDES) $(DEFINES) \
	-fstack-protector-strong $(CPPFLAGS) $(CFLAGS)
LINK = $(CC) $(TARGET_FLAGS) $(CFLAGS) -Wl,--as-needed,-z,relro,-z,now $(LDFLAGS)
LIBRARIES := -lbpf -lmicrohttpd -lgnutls -ldeflate -lcap -ljson-c -lunistring -linih -lsystemd -lm
LIBRARIES += -ldw -lelf -lprotobuf-c
LIBRARIES += -lncursesw
LINK_SUITE = $(call SAY,LINK,$@) mkdir -p $(@D) && $(LINK) $(filter %.o,$^) $(ARCHIVE) -lcmocka $(LIBRARIES) -o $@

BPF_FLAGS := -target bpf -mcpu=v3 $(STANDARD) -O2 -g -Wall -Wextra -Wno-unused-parameter \
	$(WERROR) -Ivmlinux -Iinclude

BPF_SOURCES := $(wildcard bpf/*.bpf.c)
SKELETONS := $(BPF_SOURCES:bpf/%.bpf.c=$(BUILD)/skeleton/%.skel.h)
COMMAND_SOURCES := $(wildcard agent/cmd/*.c)
ARCHIVE_SOURCES := $(filter-out $(COMMAND_SOURCES) agent/libpmu/libpfm.c,\
	$(wildcard agent/*/*.c agent/*/*/*.c))
ARCHIVE := $(BUILD)/obj/agent.a
PROGRAMS := $(COMMAND_SOURCES:agent/cmd/%.c=$(BUILD)/bin/%)

# Rewritten only when the flags change, which then rebuilds everything.
FLAGS_STAMP := $(BUILD)/flags
ifneq ($(file <$(FLAGS_STAMP)),$(COMPILE) $(LINK) $(BPF_FLAGS))
$(shell mkdir -p $(BUILD))
$(file >$(FLAGS_STAMP),$(COMPILE) $(LINK) $(BPF_FLAGS))
endif

# Without this check, an older compiler gives a page of errors that do not name the cause.
.PHONY: compiler
compiler:
	@printf '#if __GNUC__ < 16 && __clang_major__ < 22\n#error\n#endif\n' | $(CC) -E - >/dev/null 2>&1 || \
		{ echo 'make: $(CC) is not GCC 16 or later; install that, or add CC=$(CLANG)' >&2; false; }

vpath %.bpf.c bpf
$(BUILD)/obj/%.bpf.o: %.bpf.c $(FLAGS_STAMP) | compiler
	@mkdir -p $(@D)
	$(call SAY,BPF,$<) $(CLANG) $(BPF_FLAGS) -MMD -MP -MT $@ -MF $(@:.o=.d) -c $< -o $@.debug
	$(BPFTOOL) gen object $@ $@.debug

# Generated code is not ours to lint.
$(BUILD)/skeleton/%.skel.h: $(BUILD)/obj/%.bpf.o
	@mkdir -p $(@D)
	{ echo '/* NOLINTBEGIN */' && $(BPFTOOL) gen skeleton $< name $*_bpf && echo '/* NOLINTEND */'; } >$@

$(BUILD)/obj/%.o: %.c $(FLAGS_STAMP) | $(SKELETONS)
	@mkdir -p $(@D)
	$(call SAY,CC,$<) $(COMPILE) -MD -MP -c $< -o $@

$(ARCHIVE): $(ARCHIVE_SOURCES:%.c=$(BUILD)/obj/%.o)
	rm -f $@
	$(AR) rcs $@ $^

$(BUILD)/bin/%: $(BUILD)/obj/agent/cmd/%.o $(ARCHIVE)
	@mkdir -p $(@D)
	$(call SAY,LINK,$@) $(LINK) $^ $(LIBRARIES) -o $@

-include $(wildcard $(BUILD)/obj/*.d $(BUILD)/obj/*/*/*.d $(BUILD)/obj/*/*/*/*.d)
