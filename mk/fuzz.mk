# The fuzzers, one after another. make test runs only their seeds.

FUZZTIME ?= 10s

# DIRECTORY:NAME of each.
FUZZERS ?= tests/fuzz:FuzzCalls internal/arrayfile:FuzzNpy model:FuzzCheckpoint dropout:FuzzStates \
           internal/findings:FuzzSuppressions internal/findings:FuzzLedger

.PHONY: fuzz

# Go would spend up to a minute on shortening each input that finds new code.
fuzz:
	$(GO) test -race -run Threads ./tests/fuzz
	for fuzzer in $(FUZZERS); do \
	    $(GO) test -run '^$$' -fuzz "^$${fuzzer#*:}$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 20x ./$${fuzzer%:*} || exit; \
	done
