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

// TF32 moves a value much further than float32's rounding does, and across a corner that switches a gradient.
func TestTheDriverKnowsThatTF32CrossesCorners(t *testing.T) {
	const note = "within rounding of a function's corner"
	for name, wantsNote := range map[string]bool{"cuda": true, "cpu": false} {
		flags := strings.Fields("rnn -m relu -n 4 -k 20 -W 128 -H 200 -l 2 -i 1 --math tf32 --device " + name)
		out, err := command(nil, built(t, "bin/rnnshim"), flags...).CombinedOutput()
		assert.Equal(t, wantsNote, strings.Contains(string(out), note), "%s: %s", name, out)
		assert.True(t, err == nil || wantsNote, "%s: %s", name, out)
	}
}
