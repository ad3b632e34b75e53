# The fuzzers, one after another. make test runs only their seeds.

FUZZTIME ?= 10s

# DIRECTORY:NAME of each. A list could go stale unseen, since go test passes when a name matches nothing.
FUZZERS ?= $(sort $(shell grep -rEo --include='*_test.go' '^func Fuzz\w+' * | sed -E 's|/[^/]+:func |:|'))

.PHONY: fuzz

# Go would spend up to a minute on shortening each input that finds new code.
fuzz:
	$(GO) test -race -run Threads ./tests/fuzz
	for fuzzer in $(FUZZERS); do \
	    $(GO) test -run '^$$' -fuzz "^$${fuzzer#*:}$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 20x ./$${fuzzer%:*} || exit; \
	done
