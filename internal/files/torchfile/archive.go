package torchfile

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/rnnshim/rnnshim/internal/files/arrayfile"
)

// Folder gives the folder in which an archive has its data.pkl, with a slash, if it is PyTorch's.
func Folder(archive arrayfile.Archive) (folder string, ok bool) {
	for _, name := range slices.Sorted(maps.Keys(archive)) {
		if top, rest, _ := strings.Cut(name, "/"); rest == "data.pkl" {
			return top + "/", true
		}
	}
	return "", false
}

// ReadArchive lists the tensors in a [Folder] of a zip file of the given size, and reads none of them.
func ReadArchive(archive arrayfile.Archive, folder string, fileSize int) (*Checkpoint, error) {
	bigEndian, err := isBigEndian(archive[folder+"byteorder"])
	if err != nil {
		return nil, err
	}
	r := &archiveReader{newCheckpoint(), archive, fileSize, bigEndian}
	r.IsScript, r.classes = archive[folder+"constants.pkl"] != nil, scriptClasses(archive, folder)
	if err := r.read(folder+"data", ""); err != nil {
		return nil, err
	}
	if r.IsScript {
		err = r.read(folder+"constants", "CONSTANTS")
	}
	return r.Checkpoint, err
}

func isBigEndian(byteOrder *arrayfile.Member) (bool, error) {
	if byteOrder == nil {
		return false, nil
	}
	in, err := byteOrder.Open()
	if err != nil {
		return false, err
	}
	word, err := io.ReadAll(io.LimitReader(in, 16))
	if err == nil && string(word) != "little" && string(word) != "big" {
		err = fmt.Errorf("the byte order is %q, want little or big", word)
	}
	return string(word) == "big", err
}

type archiveReader struct {
	*Checkpoint
	archive   arrayfile.Archive
	fileSize  int
	bigEndian bool
}

// read takes STEM.pkl, whose storages are in the folder STEM.
func (r *archiveReader) read(stem, name string) error {
	pickle := r.archive[stem+".pkl"]
	size, err := pickle.Size()
	if err != nil {
		return err
	}
	in, err := pickle.Open()
	if err != nil {
		return err
	}
	s, storages := newScreener(in, size, r.fileSize), map[string]*storage{}
	root, err := s.unpickle(storages)
	if err != nil {
		return err
	}
	if _, err := io.Copy(io.Discard, s.in); err != nil { // for its checksum
		return fmt.Errorf("reading the pickle: %w", err)
	}
	for key, s := range storages {
		if member := r.archive[stem+"/"+key]; member != nil {
			s.source, s.bigEndian, s.fault = source{member.Open, member.Passed()}, r.bigEndian, checkHolds(member, s)
		}
	}
	return r.add(root, name, source{pickle.Open, pickle.Passed()})
}

func checkHolds(member *arrayfile.Member, s *storage) error {
	size, err := member.Size()
	if err == nil && size < s.bytes() {
		return fmt.Errorf("its storage has %d bytes, and the pickle calls for %d", size, s.bytes())
	}
	return err
}
