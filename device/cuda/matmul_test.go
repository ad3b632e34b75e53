//go:build cuda

package cuda

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/internal/verify/problem"
	"github.com/rnnshim/rnnshim/matmul"
	"github.com/rnnshim/rnnshim/status"
	"github.com/rnnshim/rnnshim/tests/conformance"
	"github.com/rnnshim/rnnshim/tests/gpu/control"
	"github.com/rnnshim/rnnshim/tests/testkit"
)

const batchedGemm = "cublasGemmStridedBatchedEx_64"

func TestEveryBatchThroughBLAS(t *testing.T) {
	eachCapability(t, func(t *testing.T, gpu int) { conformance.RandomProducts(t, onGPU(gpu, onlyBLAS)) })
}

func loadMatMul(t *testing.T, target problem.Target, a, b []int) *problem.LoadedMatMul {
	t.Helper()
	loaded, err := problem.MatMul{A: a, B: b, Scale: matmul.Scale{Alpha: 1}}.Load(target)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, loaded.Close()) })
	return loaded
}

// Expanded to the batch, A would take 132 MiB.
func TestABroadcastIsOneCallAndNoCopy(t *testing.T) {
	control.Need(t)
	target := open(t, 0, defaultTuning)
	loaded, memory := loadMatMul(t, target, []int{77, 150, 150}, []int{20, 77, 150, 1}), testkit.Must(target.Handle.Memory())
	calls, before := control.Calls(batchedGemm), memory.Stats()
	require.NoError(t, loaded.Run(problem.Multiply))
	assert.Equal(t, 1, control.Calls(batchedGemm)-calls)
	after := memory.Stats()
	assert.LessOrEqual(t, after.Live+after.Pooled-before.Live-before.Pooled, 8<<20)
}

func TestAFailedBatchIsReported(t *testing.T) {
	control.Need(t)
	loaded := loadMatMul(t, open(t, 0, onlyBLAS), []int{3, 4, 5}, []int{2, 3, 5, 6})
	came := control.Fail(batchedGemm, 2, 1)
	testkit.Refused(t, loaded.Run(problem.Multiply), status.DeviceError, "cublasGemmStridedBatchedEx failed")
	assert.True(t, came())
}
