# libpmu. Its own objects, and what they use of the agent's, are joined into one whose only global
# symbols are those of include/pmu/pmu.h. Both libraries are made from that.

LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
OBJCOPY ?= $(shell $(CC) -print-prog-name=objcopy)

# Raise the number with any change that breaks programs already linked.
LIBPMU_SONAME := libpmu.so.0
LIBPMU_STATIC := $(BUILD)/lib/libpmu.a
LIBPMU_SHARED := $(BUILD)/lib/libpmu.so.$(VERSION)
LIBPMU_LINKS := $(BUILD)/lib/$(LIBPMU_SONAME) $(BUILD)/lib/libpmu.so
LIBPMU_FILES := $(LIBPMU_STATIC) $(LIBPMU_SHARED) $(LIBPMU_LINKS)
LIBPMU_LIBRARIES := -lpfm -lm -pthread

# From this archive the linker takes only what is used. A test checks that none of it logs or exits.
LIBPMU_BELOW := $(patsubst %.c,$(BUILD)/pic/%.o,$(wildcard $(addsuffix /*.c,agent/base agent/event agent/counter)))
LIBPMU_OBJECTS := $(patsubst %.c,$(BUILD)/pic/%.o,$(wildcard agent/libpmu/*.c))

.PHONY: install-libpmu bench-libpmu

all: $(LIBPMU_FILES)
install: install-libpmu

$(BUILD)/pic/%.o: %.c $(FLAGS_STAMP) | $(SKELETONS)
	@mkdir -p $(@D)
	$(call SAY,PIC,$<) $(COMPILE) -fPIC -fvisibility=hidden -ffunction-sections -fdata-sections -fno-lto \
		-MD -MP -c $< -o $@

$(BUILD)/pic/below.a: $(LIBPMU_BELOW)
	rm -f $@
	$(AR) rcs $@ $^

$(BUILD)/pic/libpmu.o: $(LIBPMU_OBJECTS) $(BUILD)/pic/below.a
	$(CC) -r -nostdlib -Wl,--gc-sections,--gc-keep-exported $^ -o $@
	$(OBJCOPY) --localize-hidden $@

$(LIBPMU_STATIC): $(BUILD)/pic/libpmu.o
	@mkdir -p $(@D)
	rm -f $@
	$(AR) rcs $@ $^

# It cannot be unloaded, because its signal handler stays. Clang's sanitizers leave their symbols
# to the program.
$(LIBPMU_SHARED): $(BUILD)/pic/libpmu.o
	@mkdir -p $(@D)
	$(call SAY,LINK,$@) $(LINK) -shared -Wl,-soname,$(LIBPMU_SONAME),-z,nodelete,-Bsymbolic-functions \
		$(if $(findstring -fsanitize,$(CFLAGS)),,-z defs) $^ $(LIBPMU_LIBRARIES) -o $@

$(LIBPMU_LINKS): $(LIBPMU_SHARED)
	ln -sf $(<F) $@

install-libpmu: $(LIBPMU_FILES)
	install -D -m 644 -t $(DESTDIR)$(INCLUDEDIR)/pmu include/pmu/pmu.h
	install -D -m 644 -t $(DESTDIR)$(LIBDIR) $(LIBPMU_STATIC) $(LIBPMU_SHARED)
	cp -P $(LIBPMU_LINKS) $(DESTDIR)$(LIBDIR)
	sed -e 's|@LIBDIR@|$(LIBDIR)|; s|@INCLUDEDIR@|$(INCLUDEDIR)|; s|@VERSION@|$(VERSION)|' \
		-e 's|@LIBRARIES@|$(LIBPMU_LIBRARIES)|' agent/libpmu/libpmu.pc.in | \
		install -D -m 644 /dev/stdin $(DESTDIR)$(LIBDIR)/pkgconfig/libpmu.pc

# Against the shared library, as most programs will use it.
$(BUILD)/bench/libpmu: $(BUILD)/obj/tests/bench/libpmu.o $(LIBPMU_LINKS)
	@mkdir -p $(@D)
	$(LINK) $< -L$(BUILD)/lib -Wl,-rpath,'$$ORIGIN/../lib' -lpmu -o $@

BENCHES += bench-libpmu
bench-libpmu: $(BUILD)/bench/libpmu
	$(SUDO) $<
	$(MAKE) test-vm GUESTS='arm6.12-1 sapphire-1' TESTS='libpmu_read_costs_*'

# The system suite loads the shared library, here and in the guests.
test-system: $(LIBPMU_FILES)
$(BUILD)/initramfs.cpio: $(BUILD)/lib/$(LIBPMU_SONAME)
$(BUILD)/initramfs.cpio: SYSTEM_FILES += $(BUILD)/lib/$(LIBPMU_SONAME)

$(BUILD)/tests/libpmu_events_test: | $(FIXTURES)

-include $(LIBPMU_OBJECTS:.o=.d) $(LIBPMU_BELOW:.o=.d)
