# make deb                      the package, for this machine's architecture
# make test-packages            the package and `make install` in a clean tree, the unit in a guest
# make test-package-container   builds the Containerfile; slow, so not in `make test`

DEB_MAINTAINER ?= pmu-agent maintainers <root@localhost>
DEB_ROOT := $(abspath $(BUILD))/deb/debian/pmu-agent
DEB = $(BUILD)/pmu-agent_$(VERSION)_$(shell dpkg --print-architecture).deb
PACKAGE_TESTS := $(addprefix test-package-,systemd deb source)
PACKAGE_TREE := $(BUILD)/clean-tree.tar
PACKAGE_MIRROR = $(or $(firstword $(shell apt-get indextargets \
	--no-release-info --format '$$(REPO_URI)' 'Release: bookworm' 'Component: main')),\
	$(error apt has no source for Debian 12))

.PHONY: deb test-packages $(PACKAGE_TESTS) test-package-container

deb: all man
	rm -rf $(BUILD)/deb
	$(MAKE) install DESTDIR=$(DEB_ROOT) PREFIX=/usr SYSCONFDIR=/etc \
		LIBDIR=/usr/lib/$$(dpkg-architecture -q DEB_HOST_MULTIARCH)
	packaging/debian/assemble $(DEB_ROOT) $(VERSION) '$(DEB_MAINTAINER)' $(DEB)

# An archive that the caller owns, so that `make clean` needs no root.
$(PACKAGE_TREE):
	$(SUDO) unshare --mount tests/packages/bootstrap $(PACKAGE_MIRROR) >$@

$(PACKAGE_TESTS) test-package-container: test-package-%: $(PACKAGE_TREE) deb
	$(SUDO) unshare --mount tests/packages/$* $< $(DEB)

test-packages: $(PACKAGE_TESTS)

# The system suite checks the pages against --help.
test-system: man
