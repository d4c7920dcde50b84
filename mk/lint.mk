# Formatting, static analysis, and both compilers with warnings as errors.

CLANG_FORMAT ?= clang-format-22
CLANG_TIDY ?= clang-tidy-22
C_FILES := $(shell find agent bpf include vmlinux tests -name '*.[ch]')
SCRIPTS := $(shell grep -rlE '^\#(!.*\b| shellcheck shell=)(ba)?sh$$' .ci packaging scripts tests)
TIDY_STAMPS := $(patsubst %.c,$(BUILD)/tidy/%.ok,$(filter %.c,$(C_FILES)))
TIDY_FLAGS = $(if $(filter %.bpf.c,$<),$(BPF_FLAGS),$(STANDARD) $(INCLUDES) $(DEFINES))

.PHONY: check-format lint format

check-format:
	scripts/check-layers
	$(CLANG_FORMAT) --dry-run --Werror $(C_FILES)

lint: check-format $(TIDY_STAMPS)
	shellcheck -x $(SCRIPTS)
	$(MAKE) BUILD=$(BUILD)/strict-gcc CC=gcc WERROR=-Werror all
	$(MAKE) BUILD=$(BUILD)/strict-clang CC=$(CLANG) CFLAGS=-O0 WERROR=-Werror all

format:
	$(CLANG_FORMAT) -i $(C_FILES)

$(BUILD)/tidy/%.ok: %.c $(filter %.h,$(C_FILES)) .clang-tidy | $(SKELETONS)
	@mkdir -p $(@D)
	$(call SAY,TIDY,$<) $(CLANG_TIDY) --quiet $< -- $(TIDY_FLAGS) 2>$@.log || { cat $@.log; false; }
	@touch $@
