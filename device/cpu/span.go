package cpu

import (
	"github.com/rnnshim/rnnshim/internal/basics/checked"
)

// span is the indexes from first up to end.
type span struct{ first, end int }

func (s span) count() int { return s.end - s.first }

func (s span) has(other span) bool { return s.first <= other.first && other.end <= s.end }

// below gives the part of the span under a limit.
func (s span) below(limit int) span { return span{min(s.first, limit), min(s.end, limit)} }

// from gives the part of the span at or over a limit.
func (s span) from(limit int) span { return span{max(s.first, limit), max(s.end, limit)} }

// outside gives the parts of the span before and after another.
func (s span) outside(other span) [2]span { return [2]span{s.below(other.first), s.from(other.end)} }

// hull gives the least span that has the indexes of both.
func (s span) hull(other span) span {
	switch {
	case other.count() == 0:
		return s
	case s.count() == 0:
		return other
	}
	return span{min(s.first, other.first), max(s.end, other.end)}
}

// evenPart gives one of nearly equal parts of a total, cut at multiples of a unit.
func evenPart(total, unit, parts, index int) span {
	if parts == 1 { // a short call would notice the divisions
		return span{0, total}
	}
	units := checked.CeilDiv(total, unit)
	each, extra := units/parts, units%parts
	first := index*each + min(index, extra)
	if index < extra {
		each++
	}
	return span{first * unit, (first + each) * unit}.below(total)
}

// fairPart is evenPart for work in which a short last unit costs less than a whole one. So if some parts must
// have a unit more than others, the last is one of them: 168 by 16 is 80 and 88, not 96 and 72.
func fairPart(total, unit, parts, index int) span {
	if parts == 1 || total%unit == 0 || checked.CeilDiv(total, unit)%parts == 0 {
		return evenPart(total, unit, parts, index)
	}
	part := evenPart(total-total%unit, unit, parts, index)
	if index == parts-1 {
		part.end = total
	}
	return part
}
