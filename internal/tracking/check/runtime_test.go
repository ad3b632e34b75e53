//go:build linux && !rnnshim_portable

package check

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTextIsFoundAcrossPieces(t *testing.T) {
	for before := searchPiece - 10; before <= searchPiece+1; before++ {
		padding := strings.Repeat(" ", before)
		assert.True(t, contains(strings.NewReader(padding+"needle"), "needle"), before)
		assert.False(t, contains(strings.NewReader(padding+"needl"), "needle"), before)
	}
}
