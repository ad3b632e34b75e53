package frame

import (
	"testing"

	"github.com/rnnshim/rnnshim/leakcheck"
)

func train(*testing.T) {}

/* FRAGMENT */
