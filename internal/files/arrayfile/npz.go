package arrayfile

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"github.com/rnnshim/rnnshim/internal/basics/checked"
)

// maxNpzHeader is less than a lone file's limit, since an archive may have any number.
const maxNpzHeader = 4 << 10

// Npz gives the arrays of an archive that numpy.savez wrote, and reads only their headers.
func (a Archive) Npz() map[string]*Tensor {
	tensors := map[string]*Tensor{}
	for path, member := range a {
		name, isArray := strings.CutSuffix(path, ".npy")
		if !isArray {
			continue
		}
		t, err := member.npy(name)
		if err != nil {
			t = &Tensor{Name: name, Fault: fmt.Errorf("%s: %w", name, err)}
		}
		tensors[name] = t
	}
	return tensors
}

func (m *Member) npy(name string) (*Tensor, error) {
	size, err := m.Size()
	if err != nil {
		return nil, err
	}
	content, err := m.entry.Open()
	if err != nil {
		return nil, err
	}
	defer content.Close()
	in := &npyReader{Reader: bufio.NewReaderSize(content, sniffBytes), size: size}
	t, isFortran, err := in.describe(maxNpzHeader)
	if err != nil {
		return nil, err
	}
	start := in.offset
	if err := in.checkHas(checked.Add(start, t.Bytes())); err != nil {
		return nil, err
	}
	t.Name, t.Open = name, func() (io.Reader, error) {
		content, err := m.Open()
		if err != nil {
			return nil, err
		}
		_, err = io.CopyN(io.Discard, content, int64(start)) // a seek would pass by the checksum
		return content, err
	}
	if isFortran {
		return t.ColumnMajor(), nil
	}
	return t, nil
}
