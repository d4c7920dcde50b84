# The system suite in emulated arm64 guests, whose PMU driver is the real one.
#
# make test-vm [KERNELS=6.1] [CPUS=2] [TESTS='GLOB...']
# make guest COMMAND='pmu-top --by cpu' [KERNELS=6.1] [CPUS=2]

KERNELS ?= 6.1 6.12
CPUS ?= $(if $(filter guest,$(MAKECMDGOALS)),1,1 2 64)
GUEST_CACHE ?= build/guest
GUEST_BUILD := $(BUILD)/arm64
GUEST_IMAGE := $(GUEST_BUILD)/initramfs.cpio
GUEST_KERNELS := $(KERNELS:%=$(GUEST_CACHE)/kernel-%)
GUESTS := $(foreach cpus,$(CPUS),$(KERNELS:%=%-$(cpus)))

# The guests get every library that the host builds with, but not the host compiler's runtime.
GUEST_PACKAGES := busybox-static linux-perf libgcc-s1 \
	$(filter-out libclang%,$(filter %-dev,$(shell sed 's/\#.*//' scripts/packages.txt)))
# Named after the list, so that only a change to the list fetches again.
SYSROOT_STAMP := $(GUEST_CACHE)/sysroot/.$(firstword $(shell echo $(GUEST_PACKAGES) | cksum))

.PHONY: sysroot guest-image guest test-vm $(GUESTS:%=test-vm-%)

sysroot: $(SYSROOT_STAMP)
$(SYSROOT_STAMP):
	tests/vm/fetch sysroot $(GUEST_CACHE) $(GUEST_PACKAGES)
	@touch $@

$(GUEST_CACHE)/kernel-%:
	tests/vm/fetch kernel $(GUEST_CACHE) $*

guest-image: sysroot
	$(MAKE) CC=aarch64-linux-gnu-gcc SYSROOT=$(abspath $(GUEST_CACHE))/sysroot \
		BUILD=$(GUEST_BUILD) $(GUEST_IMAGE)

# Made by the cross-build above.
$(BUILD)/initramfs.cpio: $(SYSTEM_FILES) tests/vm/pack tests/vm/init
	tests/vm/pack $(SYSROOT) $(BUILD) $(SYSTEM_FILES) >$@

guest: export GUEST_COMMAND = $(value COMMAND)
guest: guest-image $(GUEST_KERNELS)
	@set -e; for kernel in $(GUEST_KERNELS); do \
		tests/vm/boot $$kernel $(GUEST_IMAGE) $(CPUS) "$$GUEST_COMMAND"; done

# Guests run side by side, since their clocks ignore the host's load. Each line names its guest.
$(GUESTS:%=test-vm-%): SHELL := bash -o pipefail
$(GUESTS:%=test-vm-%): test-vm-%: guest-image $(GUEST_KERNELS)
	@tests/vm/boot $(GUEST_CACHE)/kernel-$(firstword $(subst -, ,$*)) $(GUEST_IMAGE) \
		$(lastword $(subst -, ,$*)) "system-tests $(SYSTEM_ARGUMENTS)" | sed -u 's/^/$*cpu: /'

TEST_SUITES += test-vm
test-vm: $(GUESTS:%=test-vm-%)
