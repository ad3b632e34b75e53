package matmul_test

import (
	"testing"

	"github.com/rnnshim/rnnshim/matmul"
	"github.com/rnnshim/rnnshim/status"
	"github.com/rnnshim/rnnshim/tests/testkit"
)

func TestAnUnknownMathIsRefused(t *testing.T) {
	one := testkit.Vector(1)
	args := matmul.Args{ADesc: one, BDesc: one, CDesc: one, A: testkit.Bytes(4), B: testkit.Bytes(4), C: testkit.Bytes(4), Math: 3}
	testkit.Refused(t, matmul.Multiply(testkit.Handle(t), args), status.BadParameter, "the math is 3")
}
