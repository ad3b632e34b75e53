# The training example, spread over the ranks of an MPI job.

MPICC ?= mpicc

.PHONY: example-mpi test-mpi

example-mpi: $(BUILD)/examples/train-mpi

# private keeps MPI out of the library.
$(BUILD)/examples/train-mpi: private override CC = $(MPICC) -DUSE_MPI
$(BUILD)/examples/train-mpi: examples/train.c $(wildcard examples/*.h) $(HEADER) | $(LIBRARY)
	$(LINK_CLIENT)

# Needs Open MPI 4.
test-mpi: all examples example-mpi
	$(GO) test -count=1 -run MPI ./tests/examples -args -mpi $(abspath $(BUILD))
