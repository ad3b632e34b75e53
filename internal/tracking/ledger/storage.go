package ledger

import "unsafe"

const (
	chunkRecords = 4096
	chunkSize    = chunkRecords * recordSize
	maxChunks    = 1 << 32 / chunkRecords
)

type chunk [chunkRecords]record

// storage is an array of records that grows without moving.
type storage struct {
	path   string // empty for a ledger in memory
	chunks []*chunk
	used   Ref
	full   bool
}

func (s *storage) at(ref Ref) *record { return &s.chunks[ref/chunkRecords][ref%chunkRecords] }

// add gives an unused record, or 0 if there is no room.
func (s *storage) add() Ref {
	if int(s.used/chunkRecords) == len(s.chunks) {
		s.full = s.full || len(s.chunks) == maxChunks-1 || s.grow() != nil
		if s.full {
			return 0
		}
	}
	s.used++
	return s.used - 1
}

func (s *storage) grow() error {
	memory, err := s.mapChunk()
	if err != nil {
		return err
	}
	s.chunks = append(s.chunks, (*chunk)(unsafe.Pointer(&memory[0])))
	return nil
}
