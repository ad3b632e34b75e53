package record

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/tests/facetest"
)

func TestOnlyAdditionsCanBeRecorded(t *testing.T) {
	path := filepath.Join(t.TempDir(), "api.txt")
	require.NoError(t, reconcile(path, []string{"b = 2", "a = 1"}, true))
	require.NoError(t, reconcile(path, []string{"a = 1", "b = 2"}, false))

	for _, shouldAdd := range []bool{false, true} {
		require.ErrorContains(t, reconcile(path, []string{"a = 1"}, shouldAdd), "restore it\n- b = 2\n")
		require.ErrorContains(t, reconcile(path, []string{"a = 1", "b = 3"}, shouldAdd), "restore it\n- b = 2\n+ b = 3\n")
	}
	grown := []string{"a = 1", "b = 2", "c = 3"}
	require.ErrorContains(t, reconcile(path, grown, false), "run make record\n+ c = 3\n")
	assert.Equal(t, "a = 1\nb = 2\n", facetest.Read(t, path))

	require.NoError(t, reconcile(path, grown, true))
	assert.Equal(t, "a = 1\nb = 2\nc = 3\n", facetest.Read(t, path))
}
