package examples_test

import (
	"flag"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"

	"github.com/rnnshim/rnnshim/model"
	"github.com/rnnshim/rnnshim/tests/facetest"
	"github.com/rnnshim/rnnshim/tests/testkit"
)

var mpiTree = flag.String("mpi", "", "the tree that make example-mpi filled")

// mpirun listens on every address, even when it is told to use only one. In a network of its own, loopback is all there is.
var ownNetwork = []string{"unshare", "--map-root-user", "--net", "sh", "-c", `ip link set lo up && exec "$@"`, "sh"}

// onRanks is the command that starts the MPI build on this machine alone, with its ranks talking through shared memory.
func onRanks(t *testing.T, count int) []string {
	t.Helper()
	command := []string{
		"env", "HWLOC_COMPONENTS=-gl", // or hwloc looks for X servers
		"mpirun", "-n", strconv.Itoa(count), "--timeout", "300", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none",
		"--mca", "plm", "isolated", "--mca", "oob_tcp_if_include", "lo", "--mca", "pml", "ob1", "--mca", "btl", "self,vader",
		"--mca", "btl_vader_single_copy_mechanism", "none", // containers forbid the others
		"--mca", "orte_tmpdir_base", t.TempDir(),
		filepath.Join(*mpiTree, "examples/train-mpi"),
	}
	if probe := run(t, "env", append(ownNetwork, "true")...); probe.code != 0 {
		t.Logf("using this machine's own loopback: %s", probe.stderr)
		return command
	}
	return slices.Concat(ownNetwork, command)
}

// trainedBy runs a build of train.c under rnnshim check.
func trainedBy(t *testing.T, command []string, dropout string) (losses, weights []float64) {
	t.Helper()
	text := facetest.Write(t, "text", strings.Repeat("Each rank trains on its own share of the batch. ", 4))
	path := filepath.Join(t.TempDir(), "weights")
	got := run(t, filepath.Join(*mpiTree, "bin/rnnshim"),
		slices.Concat([]string{"check", "--"}, command, []string{"-d", dropout, "-o", path, text, "5"})...)
	require.Zero(t, got.code, got.stderr)
	file := testkit.Must(model.Open(path))
	defer file.Close()
	for _, tensor := range file.Tensors() {
		weights = append(weights, testkit.Must(model.ReadTensor[float64](file, tensor.Name))...)
	}
	require.True(t, testkit.IsFinite(weights...), "the weights are not finite")
	return lossesIn(t, got.stdout), weights
}

func TestMPI(t *testing.T) {
	if *mpiTree == "" {
		t.Skip("needs Open MPI: run make test-mpi")
	}
	// Without dropout, since each rank draws masks of its own.
	wantLosses, want := trainedBy(t, []string{filepath.Join(*mpiTree, "examples/train")}, "0")
	difference := func(weights []float64) float64 { return floats.Distance(weights, want, 2) / floats.Norm(want, 2) }
	const rounding = 1e-5

	for count := 1; count <= 3; count++ { // three shares are unequal
		t.Run(fmt.Sprint(count, " ranks"), func(t *testing.T) {
			losses, weights := trainedBy(t, onRanks(t, count), "0")
			testkit.Near(t, wantLosses, losses, 0.011, "printed to two places")
			assert.Less(t, difference(weights), rounding)
			t.Logf("the weights differ by %.1e", difference(weights))
		})
	}

	_, weights := trainedBy(t, onRanks(t, 2), "0.1")
	assert.Greater(t, difference(weights), 100*rounding, "the comparison must see other gradients")
}
