package attention

import (
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/internal/compute"
)

// One step has few queries and many keys, so it turns the key and value projections round:
//
//	q·(WK·k + bK) = (WKᵀ·q)·k + a constant, which the softmax ignores
//	Σ p (WV·v + bV) = WV·(Σ p v) + bV
//
// Each head of a query then attends, as a query of its own, to the caller's keys and values
// themselves. That takes the place of a cache of their projections.

// canTurn reports whether a step's turned queries fit where the projected keys and values
// would have been.
func (r *run) canTurn() bool {
	queries, keys := r.pairings[Query].rows, r.pairings[Key].rows
	return queries*r.KeySize <= keys*r.HeadKeySize() && queries*r.ValueSize <= keys*r.HeadValueSize()
}

// turnRound changes the shape of one step to that of its turned queries.
func (p *plan) turnRound(s *compute.AttentionShape) {
	window := s.Windows[0]
	s.Heads, s.KeySize, s.ValueSize, s.Windows = 1, p.KeySize, p.ValueSize, resized(s.Windows, p.Heads)
	for head := range s.Windows {
		s.Windows[head] = window
	}
	for sequence := range s.QueryRows {
		s.QueryRows[sequence] *= p.Heads
	}
}

// attendTurned gives a.Out from a.Q and the unprojected keys and values.
func (r *run) attendTurned(a compute.Attention, keys, values compute.Matrix, weights device.Addr) {
	queries, results := a.Q, a.Out
	a.Q = compute.Dense(a.K.Addr, r.compute, queries.Rows*r.Heads, keys.Cols)
	a.Out = compute.Dense(a.V.Addr, r.compute, queries.Rows*r.Heads, values.Cols)
	a.K, a.V = keys, values
	columnsOf := func(m compute.Matrix, head int) compute.Matrix {
		return m.ColRange(head*m.Cols/r.Heads, m.Cols/r.Heads)
	}
	rowsOf := func(m compute.Matrix, head int) compute.Matrix {
		return columnsOf(compute.Dense(m.Addr, m.Type, queries.Rows, r.Heads*m.Cols), head)
	}
	for head := range r.Heads {
		r.backThrough(r.headMatrix(Key, head, weights), rowsOf(a.Q, head), columnsOf(queries, head), false)
	}
	r.backend.Attend(a)
	for head := range r.Heads {
		r.through(r.headMatrix(Value, head, weights), columnsOf(results, head), rowsOf(a.Out, head))
	}
	r.addBias(Value, results, weights)
	for s := range a.Sequences() {
		// Over no keys Σ p is 0, so there is no bias either.
		if shared := s / a.Beams; a.KeyRows[shared] == a.KeyRows[shared+1] && a.QueryRows[s] < a.QueryRows[s+1] {
			r.backend.Fill(results.RowRange(a.QueryRows[s]/r.Heads, 1), 0)
		}
	}
}

// headMatrix gives one head's part of an input's matrix. It has no rows if that is absent.
func (r *run) headMatrix(p Projection, head int, weights device.Addr) compute.Matrix {
	w := r.matrix(p, weights)
	if r.WeightLayout == PyTorchLayout {
		return w.RowRange(head*(w.Rows/r.Heads), w.Rows/r.Heads)
	}
	return w.ColRange(head*(w.Cols/r.Heads), w.Cols/r.Heads)
}
