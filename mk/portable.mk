# The Go packages and the driver on macOS and Windows. The C libraries and rnnshim check are for Linux alone.

.PHONY: test-portable cross-compile

OTHER_SYSTEMS := darwin/amd64 darwin/arm64 windows/amd64 windows/arm64
PORTABLE      := ./attention/... ./descriptor/... ./device/... ./dropout/... ./leakcheck/... ./matmul/... ./model/... ./rnn/... \
                 ./status/... ./internal/... ./cmd/rnnshim ./examples/go/...
# The packages whose behaviour the tag changes.
REPLACED      := ./device ./device/cpu ./leakcheck ./model ./rnn ./cmd/rnnshim ./internal/host/... ./internal/compute/... \
                 ./internal/files/... ./internal/tracking/...

# The tag puts in the plain Go that those systems use in place of Linux's calls.
test-portable: cross-compile
	CGO_ENABLED=0 $(GO) test -short -tags rnnshim_portable $(REPLACED)

cross-compile:
	for system in $(OTHER_SYSTEMS); do \
	    export GOOS=$${system%/*} GOARCH=$${system#*/} CGO_ENABLED=0; \
	    $(GO) vet $(PORTABLE) && $(GO) build -o $(BUILD)/cross/$$GOOS-$$GOARCH/ ./cmd/rnnshim || exit; \
	done
