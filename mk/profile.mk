# pmuctl profile: its generated code, its test programs and its benchmark.

PPROF := $(BUILD)/skeleton/pprof.pb-c

$(PPROF).c $(PPROF).h &: agent/profile/pprof.proto
	@mkdir -p $(@D)
	protoc-c --proto_path=$(<D) --c_out=$(@D) $<

$(PPROF).o: $(PPROF).c $(FLAGS_STAMP) | compiler
	$(COMPILE) -w -c $< -o $@

$(ARCHIVE): $(PPROF).o
$(BUILD)/obj/agent/profile/pprof.o $(BUILD)/tidy/agent/profile/pprof.ok: $(PPROF).h

# The tests' subject is static like its neighbours, and again as distributions build programs.
FRAME_POINTERS := -fno-omit-frame-pointer -mno-omit-leaf-frame-pointer
PROFILE_SUBJECTS := $(addprefix $(BUILD)/tests/,hotspots-pie libred.so libtan.so)

$(BUILD)/obj/tests/system/programs/hotspots.o: private COMPILE += $(FRAME_POINTERS)
$(BUILD)/tests/system-tests: | $(PROFILE_SUBJECTS)

$(BUILD)/tests/hotspots-pie: tests/system/programs/hotspots.c tests/profile/hotspot.h $(FLAGS_STAMP)
	@mkdir -p $(@D)
	$(COMPILE) $(FRAME_POINTERS) -DHOTSPOTS_DYNAMIC -fPIE -pie -Wl,--build-id $< -o $@

$(BUILD)/tests/libred.so $(BUILD)/tests/libtan.so: $(BUILD)/tests/lib%.so: tests/profile/plugin.c \
		tests/profile/hotspot.h $(FLAGS_STAMP)
	@mkdir -p $(@D)
	$(COMPILE) $(FRAME_POINTERS) -DPLUGIN_WORK=$*_work -fPIC -shared -Wl,--build-id $< -o $@

vpath %.bpf.c tests/profile
$(BUILD)/obj/tests/system/profile_branches.o $(BUILD)/tidy/tests/system/profile_branches.ok: \
	$(BUILD)/skeleton/branch_feed.skel.h

.PHONY: bench-profile

$(BUILD)/tests/profile-bench: $(patsubst %.c,$(BUILD)/obj/%.o,tests/bench/profile.c \
		tests/bench/agent/figures.c $(wildcard tests/system/support/*.c)) $(ARCHIVE)
	$(LINK_SUITE)

BENCHES += bench-profile
bench-profile: $(BUILD)/tests/profile-bench $(BUILD)/bin/pmuctl $(BUILD)/tests/hotspots-pie
	$(SUDO) $< $(SYSTEM_ARGUMENTS)

# libiberty is under the LGPL and comes only as an archive. So its demanglers become a library of
# their own, which pmuctl loads from beside itself and a user can replace.
DEMANGLER := $(BUILD)/lib/pmu-agent/libdemangle.so

all: $(DEMANGLER)
DEMANGLER_USERS := $(BUILD)/bin/pmuctl $(BUILD)/tests/profile_symbols_test
$(DEMANGLER_USERS): | $(DEMANGLER)
# The old kind of path, since ASan calls dlopen from a library, for which the new kind does not hold.
$(DEMANGLER_USERS): private LINK += -Wl,--disable-new-dtags,-rpath,'$$ORIGIN/../lib/pmu-agent'

$(DEMANGLER): $(FLAGS_STAMP) | compiler
	@mkdir -p $(@D)
	$(call SAY,LINK,$@) $(LINK) -shared -Wl,-u,rust_demangle_callback,-u,cplus_demangle_v3_callback \
		-liberty -o $@
