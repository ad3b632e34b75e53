package descriptor

import (
	"cmp"
	"slices"
)

// Schedule is the order in which a batch is computed. The sequences are ranked
// longest first, so those that run at any step are the first few ranks. A row is
// one step of one sequence; rows are numbered by step, then by rank.
//
// Its size grows with the batch and not with the number of steps.
type Schedule struct {
	Batch int
	Rows  int
	Order []int // the sequence at each rank; nil if that is the rank itself
	Runs  []Run // in time order, each narrower than the one before
}

// Run is a stretch of steps through which the same sequences run.
type Run struct {
	FirstStep, Steps int
	FirstRow         int
	Active           int // sequences running, and so rows in each step
}

// Sequence gives the place in the batch of the sequence with the given rank.
func (s *Schedule) Sequence(rank int) int {
	if s.Order == nil {
		return rank
	}
	return s.Order[rank]
}

func newSchedule(steps, batch int, lengths []int) Schedule {
	s := Schedule{Batch: batch}
	if lengths == nil {
		s.extend(steps, batch)
		return s
	}
	if !slices.IsSortedFunc(lengths, func(a, b int) int { return cmp.Compare(b, a) }) {
		s.Order = make([]int, batch)
		for rank := range s.Order {
			s.Order[rank] = rank
		}
		slices.SortStableFunc(s.Order, func(a, b int) int { return cmp.Compare(lengths[b], lengths[a]) })
	}
	for active := batch; active > 0; active-- {
		s.extend(lengths[s.Sequence(active-1)], active)
	}
	return s
}

// extend runs the first active ranks up to the given length.
func (s *Schedule) extend(length, active int) {
	if done := s.Steps(); length > done {
		s.Runs = append(s.Runs, Run{FirstStep: done, Steps: length - done, FirstRow: s.Rows, Active: active})
		s.Rows += (length - done) * active
	}
}

// Steps gives the length of the longest sequence.
func (s *Schedule) Steps() int {
	if len(s.Runs) == 0 {
		return 0
	}
	last := s.Runs[len(s.Runs)-1]
	return last.FirstStep + last.Steps
}

// Equal reports whether two batches have the same lengths.
func (s *Schedule) Equal(other *Schedule) bool {
	return s.Batch == other.Batch && slices.Equal(s.Runs, other.Runs) && slices.Equal(s.Order, other.Order)
}
