//go:build linux && !rnnshim_portable

package ledger

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/internal/objects/object"
)

func TestLoadingAgainAndAgainTakesNoRoom(t *testing.T) {
	w, err := Create("")
	require.NoError(t, err)
	var used []Ref
	for loads := range uint64(3) {
		w.Misused(FailedCall, object.RNN, 0, "refused", &Site{Call: "f", PCs: []uintptr{1, 2}, Native: true, Loads: loads, Script: "step\x00a.py\x003\x00"})
		used = append(used, w.records.used)
	}
	assert.Equal(t, used[0], used[2])
}
