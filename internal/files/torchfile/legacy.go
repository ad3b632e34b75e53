package torchfile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/big"

	"github.com/rnnshim/rnnshim/internal/basics/checked"
)

const (
	legacyMagic   = "1950a86a20f9469cfc6c"
	legacyVersion = 1001
)

var errPlainPickle = errors.New("the file is a Python pickle that torch.save did not write; save the state dict with torch.save")

// ReadLegacy lists the tensors in the format that torch.save wrote before PyTorch 1.6, and reads none of
// them. That is five pickles: a magic number, a version, the machine, the object, and the keys of the
// storages, which follow in that order.
func ReadLegacy(file *io.SectionReader) (*Checkpoint, error) {
	open := func() (io.Reader, error) { return io.NewSectionReader(file, 0, file.Size()), nil }
	if !hasLegacyMagic(file) {
		return nil, errPlainPickle
	}
	s, storages := newScreener(io.NewSectionReader(file, 0, file.Size()), int(file.Size()), int(file.Size())), map[string]*storage{}
	var pickles [5]value
	for i := range pickles {
		var err error
		if pickles[i], err = s.unpickle(storages); err != nil {
			return nil, err
		}
	}
	version, root, keys := pickles[1], pickles[3], sequence(pickles[4])
	if version != legacyVersion {
		return nil, fmt.Errorf("the version of torch.save's format is %d, want %d", size(version), legacyVersion)
	}
	offset := s.offset
	for _, key := range keys {
		var err error
		if offset, err = placeStorage(storages[text(key)], file, offset); err != nil {
			return nil, err
		}
	}
	c := newCheckpoint()
	return c, c.add(root, "", source{open: open})
}

func hasLegacyMagic(file *io.SectionReader) bool {
	const room = 32
	first, _ := newScreener(io.NewSectionReader(file, 0, room), room, room).unpickle(map[string]*storage{})
	magic, ok := first.(*big.Int)
	return ok && magic.Text(16) == legacyMagic
}

// placeStorage finds a storage's count of elements at offset, and its bytes after that. Both are
// little-endian on every machine.
func placeStorage(s *storage, file *io.SectionReader, offset int) (end int, err error) {
	if s == nil {
		return 0, errors.New("the file is damaged: it lists a storage that no tensor has")
	}
	var count [8]byte
	start := offset + len(count)
	if end = checked.Add(start, s.bytes()); end < 0 || end > int(file.Size()) {
		return 0, fmt.Errorf("the file is cut off: it has %d bytes, and calls for %d more at byte %d", file.Size(), s.bytes(), start)
	}
	if _, err := file.ReadAt(count[:], int64(offset)); err != nil {
		return 0, err
	}
	if stored := binary.LittleEndian.Uint64(count[:]); stored != uint64(s.elements) {
		return 0, fmt.Errorf("the file is damaged: a storage has %d elements, and the pickle calls for %d", stored, s.elements)
	}
	s.open, s.fault = func() (io.Reader, error) { return io.NewSectionReader(file, int64(start), int64(s.bytes())), nil }, nil
	return end, nil
}
