# make install, uninstall and dist; see docs/install.md.

PREFIX ?= /usr/local

.PHONY: install uninstall dist installable absolute-prefix test-install

GO_BUILT  := $(DRIVER) $(CORE)
INSTALLED := $(patsubst $(BUILD)/%,%,$(GO_BUILT) $(BUILD)/lib/$(SONAME) $(LIBRARY) $(VALGRIND) $(HEADER) $(INTERPOSER) $(PACKAGE)) \
             $(addprefix lib/rnnshim/,$(DROPIN_LIBRARIES)) $(FACE_HEADERS:include/%=include/rnnshim/%) \
             $(patsubst cmd/librnnshim/%.in,lib/pkgconfig/%,$(wildcard cmd/librnnshim/*.pc.in))
OWN_DIRS  := include/rnnshim lib/rnnshim lib/cmake/rnnshim share/doc/rnnshim
SOURCES   := Makefile go.mod mk include capi cmd internal $(sort $(dir $(wildcard */*.go))) $(MANUAL_SOURCES)

# Go records the build tags in what it builds.
build_tags = $$(LC_ALL=C grep -ahs -m 1 '^build.-tags=' $(1) | cut -d = -f 2)

# Copies the tree to the directory that the shell word $(1) names. install replaces a file and does not write into it,
# so a program that has the old library loaded goes on running.
define copy_tree
for file in $(INSTALLED); do \
    from=$(BUILD)/$$file to=$(1)/$$file; \
    if [ -L $$from ]; then mkdir -p "$${to%/*}" && ln -sfT "$$(readlink $$from)" "$$to"; \
    elif [ -x $$from ]; then install -DT -m 755 $$from "$$to"; \
    else install -DT -m 644 $$from "$$to"; fi || exit; \
done
endef

# A tree that is whole and current is taken as it is, so that sudo needs no Go. Any other is built here only if that
# loses no build tag, as cuda, and leaves no file of root's among another user's.
installable: $(filter all cuda,$(MAKECMDGOALS))
	@fault= tags=$(call build_tags,$(CORE)) driver_tags=$(call build_tags,$(DRIVER)); \
	for file in $(INSTALLED); do [ -e $(BUILD)/$$file ] || fault=$${fault:-"has no $$file"}; done; \
	[ -n "$$fault" ] || fault=$$(find $(SOURCES) -name testdata -prune -o -type f ! -name '.*' ! -name '*_test.go' \
	    \( -newer $(DRIVER) -o -newer $(CORE) \) -printf 'is older than %p' -quit); \
	[ -n "$$fault" ] || [ "$$tags" = "$$driver_tags" ] || fault='has a driver and a library with different build tags'; \
	if [ -z "$$fault" ]; then :; \
	elif [ -z "$$tags$$driver_tags" ] && [ -z "$$SUDO_USER" -o -O . ] && command -v $(GO) >/dev/null; then $(MAKE) all; \
	else echo "$(BUILD) $$fault. Run make or make cuda first, with Go on the PATH and without sudo." >&2; exit 1; fi

# By way of the environment, a path may hold any character.
install uninstall: export ROOT = $(DESTDIR)$(PREFIX)
absolute-prefix: export PREFIX := $(PREFIX)

absolute-prefix:
	@case "$$PREFIX" in /*|'') ;; *) echo "PREFIX is \"$$PREFIX\", want an absolute path." >&2; exit 1; esac

install: absolute-prefix installable
	@umask 022; $(call copy_tree,"$$ROOT")
	@tags=$(call build_tags,$(DRIVER)); echo "Installed rnnshim $(VERSION)$${tags:+ ($$tags)} in $$ROOT"

uninstall: absolute-prefix
	@[ -e "$$ROOT/bin/rnnshim" -o -d "$$ROOT/lib/rnnshim" ] || echo "rnnshim is not installed in $$ROOT" >&2
	@for file in $(INSTALLED); do rm -f "$$ROOT/$$file" || exit; done
	@for dir in $(OWN_DIRS); do [ ! -d "$$ROOT/$$dir" ] || find "$$ROOT/$$dir" -type d -empty -delete || exit; done

DIST = rnnshim-$(VERSION)-$(shell $(GO) env GOOS)-$(shell $(GO) env GOARCH)

# The licences of Go and of the modules that are linked in must go with the binaries.
define copy_licences
modules=$$($(GO) list -deps -tags "$(call build_tags,$(DRIVER))" \
    -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' ./cmd/...) && \
printf '%s\n' "$$modules" "go $$($(GO) env GOROOT)" | sort -u | while read -r module dir; do \
    find "$$dir/" -maxdepth 1 -type f \( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' \) \
        -exec install -D -m 644 -t $(1)/$$module {} + || exit; \
done
endef

dist: installable
	rm -rf $(BUILD)/dist
	@$(call copy_tree,$(BUILD)/dist/$(DIST))
	@$(call copy_licences,$(BUILD)/dist/$(DIST)/share/doc/rnnshim/third-party)
	mkdir -p dist
	tar -czf dist/$(DIST).tar.gz --sort=name --owner=0 --group=0 --numeric-owner --mode=go=u,go-w -C $(BUILD)/dist $(DIST)
	rm -rf $(BUILD)/dist

# Tests the last commit, not the working tree. Needs git, CMake, pkg-config, g++, bash-completion, zsh and fish.
test-install:
	$(GO) test -count=1 -timeout 30m ./tests/install -args -install
