# make [all]     build the programs into build/bin
# make setup     install what the build and the tests need (Debian 12); beside all, run, install,
#                deb or dist alone, only what the build needs
# make run       build, then serve metrics; pass options in ARGS
# make check     the format and the unit tests
# make test      every suite that needs no distribution tree; see docs/testing.md
# make test-release   those that do: the package, the tarball and the systemd unit
# make bench     benchmarks, against baselines in the same run
# make lint      formatting, static analysis and warnings as errors
# make install   honours DESTDIR and PREFIX
# make deb       a Debian package, in build/
# make dist      a tarball that brings its libraries, in build/
#
# V=1 shows each command.
#
# CC must be GCC 16 or clang 22, or later. To cross-build:
#
# make CC='clang-22 --target=aarch64-linux-gnu' SYSROOT=DIR BUILD=build/arm64

VERSION := 0.2.0
BUILD ?= build
PREFIX ?= /usr/local
CFLAGS ?= -O2 -g
CLANG ?= clang-22
BPFTOOL ?= $(firstword $(wildcard /usr/sbin/bpftool) bpftool)
SUDO := $(if $(filter 0,$(shell id -u)),,sudo)

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all setup check test run clean

# Nothing can be built before `setup` has finished, so the other goals go to a second make.
ifneq ($(filter setup,$(MAKECMDGOALS)),)
LATER_GOALS := $(filter-out setup,$(MAKECMDGOALS))
.PHONY: $(LATER_GOALS)
setup:
	$(SUDO) scripts/install-packages $(if $(LATER_GOALS),$(if $(filter-out all run install deb dist,$(LATER_GOALS)),,build))
	$(if $(LATER_GOALS),$(MAKE) $(LATER_GOALS))
$(LATER_GOALS): setup
	@:
else

# Parallel by default; a -j on the command line wins, and a nested make shares its parent's jobs.
ifeq ($(findstring jobserver,$(shell echo "$$MAKEFLAGS"))$(filter clean,$(MAKECMDGOALS)),)
MAKEFLAGS += -j$(shell nproc)
endif
MAKEFLAGS += --no-print-directory

include mk/build.mk
include $(filter-out mk/build.mk,$(sort $(wildcard mk/*.mk)))

all: $(PROGRAMS)

check: check-format test-unit

# Fastest first, and one after another, since some measure the machine.
TEST_SUITES := unit sanitized fuzz dashboards storm system vm
test:
	@set -e; for suite in $(TEST_SUITES); do $(MAKE) test-$$suite; done

run: all
	$(SUDO) $(BUILD)/bin/pmu-agent $(ARGS)

clean:
	rm -rf $(BUILD)

endif
