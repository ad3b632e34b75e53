package main

import (
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/rnn"
	"github.com/rnnshim/rnnshim/status"
)

func TestEveryOwnershipSequenceEndsWithNothingLive(t *testing.T) {
	got := invoke(t, "ownership")
	assert.Zero(t, got.code, got.stderr)
	assert.Equal(t, len(ownershipSequences), strings.Count(got.stdout, "nothing is live\n\n"))
	assertRefused(t, invoke(t, "ownership", "zebra"), "want one of set, transfer")
}

func TestOwnershipShowsWhoOwnsWhat(t *testing.T) {
	assert.Equal(t, outcome{stdout: `adopt: adopting gives a dropout to the RNN, and undoes a get
  A = create RNN                   caller owns A; A owns d1
  d2 = create dropout              caller owns A, d2; A owns d1
  A adopts d2                      caller owns A; A owns d2
  destroy dropout d2               refused (not-owner); caller owns A; A owns d2
  d2 = get A                       caller owns A, d2; A borrows d2
  A adopts d2                      caller owns A; A owns d2
  destroy RNN A                    nothing is live

`}, invoke(t, "ownership", "adopt"))
}

func TestASequenceFailsOnALeakOrASurprise(t *testing.T) {
	var a rnn.Descriptor
	err := ownershipSequence{play: func(s *ownershipStage) {
		a = s.createRNN()
		s.refused(status.NotOwner).set(a)
	}}.playTo(io.Discard)
	require.NoError(t, a.Destroy())
	require.ErrorContains(t, err, "gave success, want not-owner")
	require.ErrorContains(t, err, "2 objects are still live")
}
