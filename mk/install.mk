# make install [PREFIX=/usr/local] [DESTDIR=DIR] [SYSCONFDIR=/etc]

SYSCONFDIR ?= $(if $(filter /usr /usr/local,$(PREFIX:/=)),/etc,$(PREFIX)/etc)
UNITDIR ?= $(PREFIX)/lib/systemd/system
SHARE = $(DESTDIR)$(PREFIX)/share
CONFIG_FILE = $(SYSCONFDIR)/pmu-agent/pmu-agent.conf

# The pages take their options from --help, so a cross-build needs native programs too.
NATIVE_BUILD ?= $(if $(SYSROOT),build,$(BUILD))
PROGRAM_NAMES := $(notdir $(PROGRAMS))
MAN_PAGES := $(PROGRAM_NAMES:%=$(BUILD)/man/%.1)

.PHONY: man install

man: $(MAN_PAGES)

$(BUILD)/man/%.1: packaging/man/%.scd packaging/man/expand $(NATIVE_BUILD)/bin/%
	@mkdir -p $(@D)
	packaging/man/expand $(NATIVE_BUILD)/bin/$* <$< >$@.scd
	scdoc <$@.scd >$@

install: all man
	install -D -m 755 -t $(DESTDIR)$(PREFIX)/bin $(PROGRAMS)
	install -D -m 644 -t $(DESTDIR)$(PREFIX)/lib/pmu-agent $(DEMANGLER)
	install -D -m 644 -t $(SHARE)/man/man1 $(MAN_PAGES)
	install -D -m 644 -t $(SHARE)/doc/pmu-agent $(wildcard *.md docs/*.md docs/*.svg)
	install -D -m 644 -t $(SHARE)/pmu-agent/kubernetes packaging/kubernetes/*
	$(foreach file,$(wildcard dashboards/*.json dashboards/*.yml),\
		install -D -m 644 $(file) $(SHARE)/pmu-agent/$(file) &&) :
	$(foreach name,$(PROGRAM_NAMES),\
		install -D -m 644 packaging/completion.bash $(SHARE)/bash-completion/completions/$(name) &&) :
	sed 's|@BINDIR@|$(PREFIX)/bin|; s|@CONFIG_FILE@|$(CONFIG_FILE)|' packaging/pmu-agent.service.in | \
		install -D -m 644 /dev/stdin $(DESTDIR)$(UNITDIR)/pmu-agent.service
	test -e $(DESTDIR)$(CONFIG_FILE) || \
		install -D -m 644 packaging/pmu-agent.conf $(DESTDIR)$(CONFIG_FILE)
