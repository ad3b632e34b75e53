package model_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/internal/basics/plain"
	"github.com/rnnshim/rnnshim/model"
	"github.com/rnnshim/rnnshim/status"
	"github.com/rnnshim/rnnshim/tests/modeltest"
	"github.com/rnnshim/rnnshim/tests/testkit"
)

// FuzzCheckpoint covers the readers of state dicts too.
func FuzzCheckpoint(f *testing.F) {
	f.Add(gruWith(nil))
	f.Add(gruWith(shapes{"gru.weight_hh_l0_v": {6, 2}, "gru.weight_hh_l0_g": {6, 1}, "gru.bias_ih_l0_orig": {6}, "gru.bias_ih_l0_mask": {6}, "weight_ih_l0_raw": {6, 5}}))
	f.Add(stateDict(shapes{"weight_ih_l0": {8, 1}, "weight_hh_l0": {8, 1}, "weight_hr_l0": {1, 2}}))
	f.Add(stateDict(shapes{"\x1b[2J.weight_ih": {1, 1}, "a\nb.weight_hh_l999999999_reverse": {1, 1}}))
	f.Add(modeltest.Safetensors(`{"weight_ih":{"dtype":"F32","shape":[1048576,262144],"data_offsets":[0,1099511627776]}}`, 16))
	for _, name := range []string{"lstm.safetensors", "lstm.pt", "legacy.pt", "checkpoints/views_legacy.pt", "checkpoints/compressed.npz",
		"checkpoints/tied.safetensors", "checkpoints/relu_traced.pt", "checkpoints/shards/model.safetensors.index.json"} {
		f.Add(modeltest.Bytes(f, name))
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		testkit.Balanced(t)
		modeltest.RequireThrift(t, file, func() {
			m, err := model.Parse[float32](file, model.Options{})
			if err != nil {
				require.ErrorIs(t, err, status.BadParameter)
				require.Equal(t, plain.Text(err.Error()), err.Error())
				return
			}
			require.NoError(t, m.Run(model.Batch[float32]{Size: 1, X: make([]float32, m.InputSize()), Y: make([]float32, m.OutputSize())}))
			require.NoError(t, m.Close())
		})
	})
}
