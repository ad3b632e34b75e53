package onnx

import (
	"fmt"
	"io"
	"iter"

	"google.golang.org/protobuf/encoding/protowire"
)

const (
	windowBytes    = 4096
	maxVarintBytes = 10
)

// span is a stretch of the file.
type span struct{ start, end int }

func (s span) length() int { return s.end - s.start }

// field is a number, or else the bytes of a string, a message or a packed list.
type field struct {
	id   protowire.Number
	kind protowire.Type
	bits uint64
	span
}

// wire reads protobuf's encoding through a small window. It keeps its first error, and finds no
// more fields after that.
type wire struct {
	file     *io.SectionReader
	window   []byte
	windowAt int
	err      error
}

func (w *wire) fail(format string, args ...any) {
	if w.err == nil {
		w.err = fmt.Errorf(format, args...)
	}
}

func (w *wire) damaged(at int) { w.fail("the file is damaged at byte %d, or is no ONNX model", at) }

func (w *wire) whole() span { return span{0, int(w.file.Size())} }

// bytes gives a short span, which holds until the next call.
func (w *wire) bytes(s span) []byte {
	if s.start < w.windowAt || s.end > w.windowAt+len(w.window) {
		length := min(max(s.length(), windowBytes), w.whole().end-s.start)
		if cap(w.window) < length {
			w.window = make([]byte, length)
		}
		w.window, w.windowAt = w.window[:length], s.start
		if count, err := w.file.ReadAt(w.window, int64(s.start)); count < length {
			w.fail("reading byte %d: %w", s.start, err)
		}
	}
	return w.window[s.start-w.windowAt : s.end-w.windowAt]
}

// number takes one number from the front of a span.
func (w *wire) number(rest *span, kind protowire.Type) (bits uint64) {
	front, length := w.bytes(span{rest.start, min(rest.end, rest.start+maxVarintBytes)}), -1
	switch kind {
	case protowire.VarintType, protowire.BytesType:
		bits, length = protowire.ConsumeVarint(front)
	case protowire.Fixed64Type:
		bits, length = protowire.ConsumeFixed64(front)
	case protowire.Fixed32Type:
		var narrow uint32
		narrow, length = protowire.ConsumeFixed32(front)
		bits = uint64(narrow)
	}
	if length < 0 {
		w.damaged(rest.start)
		return 0
	}
	rest.start += length
	return bits
}

func (w *wire) fields(message span) iter.Seq[field] {
	return func(yield func(field) bool) {
		for rest := message; rest.length() > 0 && w.err == nil; {
			if f := w.next(&rest); w.err != nil || !yield(f) {
				return
			}
		}
	}
}

func (w *wire) next(rest *span) (f field) {
	if f.id, f.kind = protowire.DecodeTag(w.number(rest, protowire.VarintType)); f.id < protowire.MinValidNumber {
		w.damaged(rest.start)
	}
	f.bits = w.number(rest, f.kind)
	f.span = span{rest.start, rest.start}
	switch {
	case f.kind != protowire.BytesType:
	case f.bits <= uint64(rest.length()):
		f.end += int(f.bits)
		rest.start = f.end
	case rest.end == w.whole().end:
		w.fail("the file is cut off: it has %d bytes, and the field at byte %d calls for %d more", rest.end, rest.start, f.bits)
	default:
		w.damaged(rest.start)
	}
	return f
}

// is checks a field's encoding.
func (w *wire) is(f field, kind protowire.Type) bool {
	if f.kind != kind {
		w.damaged(f.start)
	}
	return w.err == nil
}

func (w *wire) message(f field) span {
	w.is(f, protowire.BytesType)
	return f.span
}

func (w *wire) integer(f field) int {
	w.is(f, protowire.VarintType)
	return int(f.bits)
}

func (w *wire) text(f field) string {
	if f.length() > maxText {
		w.fail("a name has %d bytes, want at most %d", f.length(), maxText)
	}
	if !w.is(f, protowire.BytesType) {
		return ""
	}
	return string(w.bytes(f.span))
}

// numbers gives all of a message's repeated field, packed or not.
func (w *wire) numbers(message span, id protowire.Number, kind protowire.Type) iter.Seq[uint64] {
	return func(yield func(uint64) bool) {
		for f := range w.fields(message) {
			if f.id != id {
				continue
			}
			if f.kind != protowire.BytesType && (!w.is(f, kind) || !yield(f.bits)) {
				return
			}
			for f.length() > 0 {
				if bits := w.number(&f.span, kind); w.err != nil || !yield(bits) {
					return
				}
			}
		}
	}
}

// last gives the field that counts among those of one number, or a zero one.
func (w *wire) last(message span, id protowire.Number) (found field) {
	for f := range w.fields(message) {
		if f.id == id {
			found = f
		}
	}
	return found
}

func (w *wire) textOf(message span, id protowire.Number) string {
	if f := w.last(message, id); f.id == id {
		return w.text(f)
	}
	return ""
}
