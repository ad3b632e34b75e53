//go:build linux && !rnnshim_portable

package affinity

import (
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestVacatingKeepsTheAffinity(t *testing.T) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	allowed := Current()
	require.True(t, allowed.set.IsSet(int(Here())))
	Here().Vacate()
	Nowhere.Vacate()
	require.Equal(t, allowed, Current())
}
