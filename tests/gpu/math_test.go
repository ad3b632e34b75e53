//go:build cuda

package gpu_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rnnshim/rnnshim/tests/facetest"
)

func TestOnlyAConversionThatIsAllowedUsesTF32(t *testing.T) {
	const want = "cudnn 0: exact exact\ncudnn 1: exact exact\ncudnn 2: rounded rounded\ncudnn 3: exact exact\nown: exact rounded exact"
	program := withTheFaces(t, "testdata/math.c")
	for name, rounded := range map[string]string{"cuda:0": "rounded", "cuda:3": "rounded", "cuda:2": "exact", "cpu": "exact"} {
		assert.Equal(t, strings.ReplaceAll(want, "rounded", rounded), facetest.Output(t, command([]string{"RNNSHIM_DEVICE=" + name}, program)), name)
	}
}

func TestTheDriverVerifiesAndLogsTF32(t *testing.T) {
	for _, problem := range []string{"rnn -m gru -k 2 -W 100 -H 100", "attention --model 100 --heads 2 --steps 3 --batch 2", "matmul --a 8,100 --b 100,8"} {
		cmd := command([]string{"RNNSHIM_LOG=stderr"}, built(t, "bin/rnnshim"), strings.Fields(problem+" --device cuda --math tf32")...)
		assert.Contains(t, facetest.Output(t, cmd), "--math tf32", "the report's own line has an equals sign")
	}
}
