# The system suite in emulated guests, whose PMU drivers are the real ones. See docs/testing.md.
#
# make test-vm [GUESTS='zen4-1 arm6.1-2'] [TESTS='GLOB...']
# make guest COMMAND='pmu-top --by cpu' [GUEST=sapphire-1]

# The longest first, since they run side by side.
GUESTS ?= arm6.1-1 sapphire-1 zen4-1 arm6.12-1 skylake-1 icelake-1 alderlake-1 zen5-1 \
	arm6.1-64 arm6.12-64 arm6.1-2 arm6.12-2 sapphire-2 zen4-2 alderlake-2 \
	sapphire-isolated sapphire-locked arm6.1-locked arm6.12-locked
GUEST ?= sapphire-1
# These run only the tests that need a PMU. Other guests run the rest on their kernel and their
# architecture.
PMU_ONLY_GUESTS ?= arm6.12-1 skylake-% icelake-% alderlake-% zen5-%

GUEST_CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/pmu-agent
GUEST_RESULTS := $(BUILD)/guest-results

# The arm64 guests get every library that the host builds with, but not those of its tools.
ARM_PACKAGES := busybox-static linux-perf libgcc-12-dev \
	$(filter-out libclang% libssl-dev,$(filter %-dev,$(shell sed 's/\#.*//' scripts/packages.txt)))
ARM_BUILD := $(BUILD)/arm64

# What is in the cache is named after its inputs, so that only a change to those makes it again.
hash_of = $(shell { $1; } | sha256sum | cut -c 1-16)
SYSROOT_STAMP := $(GUEST_CACHE)/sysroot/.$(call hash_of,echo $(ARM_PACKAGES))
X86_TREE := $(GUEST_CACHE)/x86-tree-$(call hash_of,\
	dpkg-query -W linux-source-6.12 dwarves 2>&1; gcc --version; \
	cat tests/vm/x86/prepare-tree tests/vm/x86/kernel.config)
X86_KERNEL := $(X86_TREE)/kernel-$(call hash_of,cat $(sort $(wildcard tests/vm/x86/*)))

machine_of = $(firstword $(subst -, ,$1))
kernel_of = $(if $(filter arm%,$1),$(GUEST_CACHE)/kernel-$(patsubst arm%,%,$(call machine_of,$1)),$(X86_KERNEL))
image_of = $(if $(filter arm%,$1),$(ARM_BUILD),$(BUILD))/initramfs.cpio
boot = tests/vm/boot $1 $(call kernel_of,$1) $(call image_of,$1)

.PHONY: sysroot $(ARM_BUILD)/initramfs.cpio guest test-vm test-budget $(GUESTS:%=test-vm-%)

sysroot: $(SYSROOT_STAMP)
$(SYSROOT_STAMP):
	tests/vm/fetch sysroot $(GUEST_CACHE) $(ARM_PACKAGES)
	@touch $@

$(GUEST_CACHE)/kernel-%:
	tests/vm/fetch kernel $(GUEST_CACHE) $*

$(X86_KERNEL):
	tests/vm/x86/build-kernel $(X86_TREE) $@

$(ARM_BUILD)/initramfs.cpio: sysroot
	$(MAKE) CC='$(CLANG) --target=aarch64-linux-gnu' SYSROOT=$(abspath $(GUEST_CACHE))/sysroot \
		BUILD=$(ARM_BUILD) $@

$(BUILD)/initramfs.cpio: $(SYSTEM_FILES) tests/vm/pack tests/vm/init
	tests/vm/pack $(or $(SYSROOT),/) $$($(CC) -dumpmachine) $(BUILD) $(SYSTEM_FILES) >$@

guest: export GUEST_COMMAND = $(value COMMAND)
guest: $(call kernel_of,$(GUEST)) $(call image_of,$(GUEST))
	@$(call boot,$(GUEST)) "$$GUEST_COMMAND"

# Guests run side by side, since their clocks ignore the host's load. Each line names its guest.
# TESTS may leave a guest nothing to run (status 77), but not all of them.
$(GUESTS:%=test-vm-%): SHELL := bash -o pipefail
$(GUESTS:%=test-vm-%): test-vm-%: \
		$(foreach guest,$(GUESTS),$(call kernel_of,$(guest)) $(call image_of,$(guest)))
	@mkdir -p $(GUEST_RESULTS)
	@$(call boot,$*) \
		"system-tests $(if $(filter $(PMU_ONLY_GUESTS),$*),--pmu) $(SYSTEM_ARGUMENTS)" | \
		tee $(GUEST_RESULTS)/$* | sed -u 's/^/$*: /' $(if $(TESTS),|| [ $$? = 77 ])

test-vm: $(GUESTS:%=test-vm-%)
	@grep -qs 'guest exit status: 0' $(GUESTS:%=$(GUEST_RESULTS)/%) || \
		{ echo 'test-vm: no guest ran any test' >&2; false; }

test-budget:
	$(MAKE) test-vm GUESTS=sapphire-priced

# The PMU model is kernel code, and needs the kernel's headers.
MODEL_STAMPS := $(filter $(BUILD)/tidy/tests/vm/x86/%,$(TIDY_STAMPS))
$(MODEL_STAMPS): | $(X86_KERNEL)
$(MODEL_STAMPS): private TIDY_FLAGS = -std=gnu11 -nostdinc -w -D__KERNEL__ -DKBUILD_MODNAME='"model"' \
	-DCC_USING_FENTRY $(addprefix -isystem $(X86_TREE)/,arch/x86/events/model include include/uapi \
	include/generated/uapi $(addprefix arch/x86/include,/ /generated /uapi /generated/uapi)) \
	$(addprefix -include linux/,kconfig.h compiler_types.h)
