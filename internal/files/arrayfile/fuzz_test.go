package arrayfile

import (
	"bufio"
	"bytes"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/internal/basics/plain"
	"github.com/rnnshim/rnnshim/tests/modeltest"
)

func FuzzNpy(f *testing.F) {
	fixtures, err := os.ReadDir(modeltest.Path("npy"))
	require.NoError(f, err)
	for _, fixture := range fixtures {
		f.Add(modeltest.Bytes(f, "npy/"+fixture.Name()), false)
	}
	f.Add(npyWith("'<f4'", "(1048576, 262144)", 16), true)
	f.Add(npyWith("'<f4'", "(0, 1099511627776)", 0), true)
	f.Add(npyWith("'\x1b[2J'", "()", 4), false)
	f.Fuzz(func(t *testing.T, file []byte, isPipe bool) {
		in := &npyReader{Reader: bufio.NewReader(bytes.NewReader(file)), size: len(file)}
		if isPipe {
			in.size = -1
		}
		modeltest.RequireThrift(t, file, func() {
			array, err := in.array()
			if err != nil {
				message := Blame("x.npy", err).Error()
				require.Equal(t, plain.Text(message), message)
				return
			}
			floats, err := Floats[float32](array)
			if array.Check() == nil {
				require.NoError(t, err)
				require.Len(t, floats, array.Shape.Elements())
			}
			if integers, err := array.Integers(); err == nil {
				require.Len(t, integers, len(floats))
			}
		})
	})
}
