package arrayfile

import (
	"archive/zip"
	"fmt"
	"io"

	"github.com/rnnshim/rnnshim/internal/basics/checked"
)

// Archive is a zip file's members, by name.
type Archive map[string]*Member

// Member is a file in an archive.
type Member struct {
	entry *zip.File
	file  io.ReaderAt
}

// ReadArchive lists a zip file. Its members do not claim more of the file than there is.
func ReadArchive(file *io.SectionReader) (Archive, error) {
	directory, err := zip.NewReader(file, file.Size())
	if err != nil {
		return nil, fmt.Errorf("the zip archive is cut off or damaged: %w", err)
	}
	archive, claimed := Archive{}, 0
	for _, entry := range directory.File {
		if archive[entry.Name] != nil {
			return nil, fmt.Errorf("the zip archive has two members named %s", entry.Name)
		}
		if claimed = checked.Add(claimed, int(entry.CompressedSize64)); claimed < 0 || claimed > int(file.Size()) {
			return nil, fmt.Errorf("the zip archive is damaged: its members claim more than its %d bytes", file.Size())
		}
		archive[entry.Name] = &Member{entry, file}
	}
	return archive, nil
}

// Size gives the bytes that the member expands to. It fails if they are more than it can be trusted for.
func (m *Member) Size() (int, error) {
	size, stored := int(m.entry.UncompressedSize64), int(m.entry.CompressedSize64)
	switch {
	case m.entry.Method == zip.Store && size != stored:
		return 0, fmt.Errorf("the zip archive is damaged: %s claims %d bytes, and has %d", m.entry.Name, uint(size), stored)
	case m.entry.Method != zip.Store && m.entry.Method != zip.Deflate:
		return 0, fmt.Errorf("%s is compressed by zip's method %d, want deflate or none", m.entry.Name, m.entry.Method)
	}
	return size, CheckExpansion(m.entry.Name, size, stored)
}

// Passed gives the most bytes that must be read to reach any one.
func (m *Member) Passed() int {
	if m.entry.Method == zip.Store {
		return 0
	}
	return int(m.entry.UncompressedSize64)
}

// Open gives the member's content. Reading it from end to end compares its checksum.
func (m *Member) Open() (io.Reader, error) {
	in, err := m.entry.Open()
	if err != nil || m.entry.Method != zip.Store {
		return in, err
	}
	start, err := m.entry.DataOffset()
	direct := io.NewSectionReader(m.file, start, int64(m.entry.CompressedSize64))
	if m.entry.CRC32 == 0 { // PyTorch can be told to leave checksums out
		return direct, err
	}
	return &storedReader{checked: in, direct: direct}, err
}

// storedReader reads through the checksum until its first seek.
type storedReader struct {
	checked io.Reader // nil from then on
	direct  *io.SectionReader
}

func (r *storedReader) Read(p []byte) (int, error) {
	if r.checked == nil {
		return r.direct.Read(p)
	}
	n, err := r.checked.Read(p)
	_, _ = r.direct.Seek(int64(n), io.SeekCurrent) // a step forward cannot fail
	return n, err
}

func (r *storedReader) Seek(offset int64, whence int) (int64, error) {
	r.checked = nil
	return r.direct.Seek(offset, whence)
}
