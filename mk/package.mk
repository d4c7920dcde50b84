# make deb                      the package, for this machine's architecture
# make dist                     a tarball that runs from any directory, with no library of the host's
# make test-release             both, and `make install`, in clean trees; the unit in a guest
# make test-package-container   builds the Containerfile; slow, so not in `make test-release`

DEB_MAINTAINER ?= pmu-agent maintainers <root@localhost>
DEB_TREE := $(BUILD)/deb
DEB = $(BUILD)/pmu-agent_$(VERSION)_$(shell dpkg --print-architecture).deb
DIST_TREE := $(BUILD)/pmu-agent-$(VERSION)
DIST = $(DIST_TREE)-linux-$(shell uname -m).tar.gz
PACKAGE_TESTS := $(addprefix test-package-,systemd deb source)
PACKAGE_TREE := $(BUILD)/clean-tree.tar
PACKAGE_MIRROR = $(or $(firstword $(shell apt-get indextargets \
	--no-release-info --format '$$(REPO_URI)' 'Release: bookworm' 'Component: main')),\
	$(error apt has no source for Debian 12))

.PHONY: deb dist test-release test-dist $(PACKAGE_TESTS) test-package-container

# debhelper 13.11 looks for units only in /lib.
deb: all man
	rm -rf $(DEB_TREE)
	$(MAKE) install DESTDIR=$(abspath $(DEB_TREE))/staged PREFIX=/usr SYSCONFDIR=/etc \
		UNITDIR=/lib/systemd/system LIBDIR=/usr/lib/$$(dpkg-architecture -q DEB_HOST_MULTIARCH)
	cp -r packaging/debian $(DEB_TREE)
	sed -i 's|@MAINTAINER@|$(DEB_MAINTAINER)|' $(DEB_TREE)/debian/control
	printf 'pmu-agent (%s) stable; urgency=medium\n\n  * See CHANGELOG.md.\n\n -- %s  %s\n' \
		$(VERSION) '$(DEB_MAINTAINER)' "$$(date -R)" >$(DEB_TREE)/debian/changelog
	cd $(DEB_TREE) && env -u MAKEFLAGS -u MAKELEVEL DH_QUIET=1 debian/rules binary

dist: all man
	rm -rf $(DIST_TREE)
	$(MAKE) install DESTDIR=$(abspath $(DIST_TREE)) PREFIX= SYSCONFDIR=/etc
	packaging/bundle $(DIST_TREE)
	tar -czf $(DIST) --owner=0 --group=0 -C $(BUILD) $(notdir $(DIST_TREE))
	$(call SAY,TAR,$(DIST)) :

# An archive that the caller owns, so that `make clean` needs no root.
$(PACKAGE_TREE):
	$(SUDO) unshare --mount tests/packages/bootstrap $(PACKAGE_MIRROR) >$@

$(PACKAGE_TESTS) test-package-container: test-package-%: $(PACKAGE_TREE) deb
	$(SUDO) unshare --mount tests/packages/$* $< $(DEB)

test-dist: dist
	$(SUDO) unshare --mount tests/packages/dist $(DIST)

test-release: test-dist $(PACKAGE_TESTS)

# The system suite checks the pages against --help.
test-system: man
