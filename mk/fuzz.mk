# The fuzzers, one after another. make test runs only their seeds.

# DIRECTORY:NAME of each. A list could go stale unseen, since go test passes when a name matches nothing.
FUZZERS ?= $(sort $(shell grep -rEo --include='*_test.go' '^func Fuzz\w+' * | sed -E 's|/[^/]+:func |:|'))

.PHONY: fuzz

# The default is a count of inputs: Go 1.26 can report the end of a duration as a failure (golang/go#75804).
# Go would spend up to a minute on shortening each input that finds new code.
fuzz:
	$(GO) test -race -run Threads ./tests/fuzz
	for fuzzer in $(FUZZERS); do \
	    case $$fuzzer in *:FuzzCalls) inputs=5000x ;; *) inputs=50000x ;; esac; \
	    $(GO) test -run '^$$' -fuzz "^$${fuzzer#*:}$$" -fuzztime $(or $(FUZZTIME),$$inputs) -fuzzminimizetime 20x \
	        ./$${fuzzer%:*} || exit; \
	done
