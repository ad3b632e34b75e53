package cpu

import (
	"math"
	"time"

	"github.com/rnnshim/rnnshim/internal/compute"
)

// These estimates of one thread's time decide only whether helpers are called on, so they
// may be rough.

func durationOf(cycles float64) time.Duration {
	const cyclesPerNanosecond = 3
	return time.Duration(min(cycles/cyclesPerNanosecond, float64(time.Hour)))
}

// cyclesOfJob takes a job of a kind that it does not know to be long.
func cyclesOfJob(j job) float64 {
	switch j := j.(type) {
	case *matMulJob:
		return cyclesOfProducts(&j.Products)
	case *gradientJob:
		return j.cycles()
	case *attentionJob:
		return cyclesOfAttention(j.AttentionShape, j.backward)
	case *scalingJob:
		return j.cycles()
	case *addJob:
		return j.cycles()
	case *dropoutJob:
		return float64(j.elements) * dropoutCyclesPerElement
	}
	return math.Inf(1)
}

// cyclesOfCall counts what the plan tells of, which for a stack is its first two layers.
// The plan has no sizes for MatMul and Dropout, so they count as the least that is shared.
func cyclesOfCall(plan *compute.Plan) (cycles float64) {
	if plan.MatMul || plan.Dropout {
		cycles = 2 * pairCycles
	}
	switch c, _ := plan.Choices.(*choices); {
	case plan.Products != nil:
		cycles += cyclesOfProducts(plan.Products)
	case plan.Attention != nil:
		cycles += cyclesOfAttention(plan.Attention, plan.Backward)
	case c != nil:
		cycles += c.alone().first.cycles + c.alone().later.cycles
	}
	return cycles
}

func cyclesOfProducts(p *compute.Products) float64 {
	const callCycles = 50
	rows, cols, depth := float64(p.Rows.Length()), float64(p.Cols.Length()), float64(p.Depth.Length)
	perByte := rows*cols*depth/productBytesPerCycle + (rows*cols+(rows+cols)*depth)/packBytesPerCycle
	return float64(p.Batch.Length()) * (callCycles + perByte*float64(p.Type.Compute().Size()))
}

func cyclesOfAttention(a *compute.AttentionShape, backward bool) float64 {
	const backwardFactor = 2.5
	weights := float64(a.QueryRows[a.Sequences()]) * float64(a.Heads) * float64(a.LongestKeys)
	if backward {
		weights *= backwardFactor
	}
	return weights * (float64((a.KeySize+a.ValueSize)*a.Type.Size())/productBytesPerCycle + attentionCyclesPerWeight)
}
