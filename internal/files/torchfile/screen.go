package torchfile

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"
)

const (
	maxOpcodes   = 1 << 23
	maxDepth     = 1000
	maxNameBytes = 1 << 10 // a longer string is left in the file
)

// The opcodes that screening writes, or treats apart.
const (
	opMark        = '('
	opStop        = '.'
	opInt4        = 'J'
	opNone        = 'N'
	opPersistent  = 'Q'
	opGlobal      = 'c'
	opTuple2      = 0x86
	opLong1       = 0x8a
	opLong4       = 0x8b
	opStackGlobal = 0x93
	opFrame       = 0x95
)

// The other opcodes of pickle's binary protocols, by what follows them.
const (
	opsThatEndAMark = "1delotu\x90\x91"
	opsAlone        = ")02NQR]abs}\x81\x85\x86\x87\x88\x89\x8f\x92\x94\x98" + opsThatEndAMark
	opsWithALine    = "FIL"
	opsOfUnicode    = "X\x8c\x8d"
)

var (
	operandBytes = map[byte]int{'G': 8, 'J': 4, 'K': 1, 'M': 2, 'h': 1, 'j': 4, 'q': 1, 'r': 4, 0x80: 1}
	// lengthBytes is for the opcodes of strings and bytes, which give their length first.
	lengthBytes = map[byte]int{'B': 4, 'C': 1, 'T': 4, 'U': 1, 'X': 4, 0x8c: 1, 0x8d: 8, 0x8e: 8, 0x96: 8}
)

// literal is a string or bytes in a pickle.
type literal struct {
	text           string // empty if it is longer than maxNameBytes
	offset, length int
	isUnicode      bool
}

// screener copies a pickle in a form that the unpickler can be trusted with. That allocates whatever
// length a pickle claims, prints whole values in its errors, and has its own versions of some classes,
// which refuse what Python 2 wrote. So frames are dropped, and strings and classes reach it only as
// persistent IDs: a string as its number in a table, and a class as a pair of strings.
type screener struct {
	in           *bufio.Reader
	offset, size int // in the file
	opcodesLeft  int

	out       []byte
	literals  []*literal
	openMarks int
}

// newScreener reads so many bytes, from a file that may hold them compressed.
func newScreener(in io.Reader, size, fileSize int) *screener {
	const opcodesPerByte = 8
	return &screener{in: bufio.NewReader(in), size: size, opcodesLeft: min(maxOpcodes, opcodesPerByte*fileSize)}
}

// next screens one pickle.
func (s *screener) next() ([]byte, error) {
	s.out, s.literals, s.openMarks = nil, nil, 0
	for ; s.opcodesLeft > 0; s.opcodesLeft-- {
		op, err := s.number(1)
		if err != nil {
			return nil, err
		}
		if op == opStop {
			return append(s.out, opStop), nil
		}
		if err := s.screen(byte(op)); err != nil {
			return nil, err
		}
	}
	return nil, fmt.Errorf("the pickle is too long: want at most %d opcodes, and 8 for each byte of the file", maxOpcodes)
}

func (s *screener) screen(op byte) error {
	among := func(ops string) bool { return strings.IndexByte(ops, op) >= 0 }
	switch {
	case op == opMark:
		if s.openMarks++; s.openMarks > maxDepth {
			return errTooDeep
		}
		s.out = append(s.out, op)
	case among(opsAlone):
		if among(opsThatEndAMark) {
			s.openMarks--
		}
		s.out = append(s.out, op)
	case operandBytes[op] > 0:
		operand, err := s.take(operandBytes[op])
		s.out = append(append(s.out, op), operand...)
		return err
	case among(opsWithALine):
		line, err := s.line()
		s.out = append(append(append(s.out, op), line...), '\n')
		return err
	case lengthBytes[op] > 0:
		return s.literal(lengthBytes[op], among(opsOfUnicode))
	case op == opLong1:
		return s.long(1)
	case op == opLong4:
		return s.long(4)
	case op == opGlobal:
		return s.global()
	case op == opStackGlobal:
		s.out = append(s.out, opTuple2, opPersistent)
	case op == opFrame:
		return s.skip(8)
	default:
		return fmt.Errorf("the pickle is damaged, or older than protocol 2: it has opcode %#02x at byte %d", op, s.offset-1)
	}
	return nil
}

func (s *screener) literal(lengthBytes int, isUnicode bool) error {
	length, err := s.number(lengthBytes)
	if err != nil {
		return err
	}
	l := &literal{offset: s.offset, length: length, isUnicode: isUnicode}
	s.refer(l)
	if length < 0 || length > maxNameBytes {
		return s.skip(length)
	}
	text, err := s.take(length)
	l.text = string(text)
	return err
}

func (s *screener) refer(l *literal) {
	s.out = append(binary.LittleEndian.AppendUint32(append(s.out, opInt4), uint32(len(s.literals))), opPersistent)
	s.literals = append(s.literals, l)
}

func (s *screener) global() error {
	for range 2 {
		name, err := s.line()
		if err != nil {
			return err
		}
		s.refer(&literal{text: string(name)})
	}
	s.out = append(s.out, opTuple2, opPersistent)
	return nil
}

// long passes on an integer of up to 16 bytes. Decoding a longer one would take the square of its length.
func (s *screener) long(lengthBytes int) error {
	length, err := s.number(lengthBytes)
	switch {
	case err != nil:
		return err
	case length == 0:
		s.out = append(s.out, opLong1, 1, 0)
		return nil
	case length > 16:
		s.out = append(s.out, opNone)
		return s.skip(length)
	}
	digits, err := s.take(length)
	s.out = append(append(s.out, opLong1, byte(length)), digits...)
	return err
}

func (s *screener) number(bytes int) (int, error) {
	field, err := s.take(bytes)
	var word [8]byte
	copy(word[:], field)
	return int(binary.LittleEndian.Uint64(word[:])), err
}

// take gives bytes that last until the next read.
func (s *screener) take(count int) ([]byte, error) {
	taken, _ := s.in.Peek(count) // skip meets any error again
	return taken, s.skip(count)
}

func (s *screener) skip(count int) error {
	if count < 0 || count > s.size-s.offset {
		return fmt.Errorf("the pickle is cut off: it has %d bytes, and calls for %d more at byte %d", s.size, uint(count), s.offset)
	}
	s.offset += count
	if _, err := s.in.Discard(count); err != nil {
		return fmt.Errorf("reading the pickle: %w", err)
	}
	return nil
}

func (s *screener) line() ([]byte, error) {
	line, err := s.in.ReadSlice('\n')
	if s.offset += len(line); err != nil || len(line) > maxNameBytes {
		return nil, errors.New("the pickle is cut off or damaged: a line has no end")
	}
	return line[:len(line)-1], nil
}
