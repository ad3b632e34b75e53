package arrayfile

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rnnshim/rnnshim/internal/basics/checked"
)

const (
	npyMagic     = "\x93NUMPY"
	npyAlignment = 64
	maxNpyHeader = 1 << 16
)

// Array is the content of a .npy file.
type Array struct{ *Tensor }

// ReadNpy reads a .npy file, which may be a pipe.
func ReadNpy(path string) (*Array, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	in := &npyReader{Reader: bufio.NewReader(file), size: -1}
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
		in.size = int(info.Size())
	}
	return in.array()
}

type npyReader struct {
	*bufio.Reader
	size, offset int // the size is negative if it is not known
}

// take reads so many bytes, and allocates only for those that exist: from a pipe, twice
// as many as have come so far.
func (r *npyReader) take(count int) (taken []byte, err error) {
	end := checked.Add(r.offset, count)
	if err := r.checkHas(end); err != nil {
		return nil, err
	}
	for len(taken) < count {
		size := count
		if r.size < 0 {
			size = min(count, max(2*len(taken), chunkElements))
		}
		grown, err := allocate[byte](size, len(taken))
		if err != nil {
			return nil, err
		}
		n, err := io.ReadFull(r, grown[copy(grown, taken):])
		if r.offset += n; errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return nil, cutOff(r.offset, end)
		} else if err != nil {
			return nil, err
		}
		taken = grown
	}
	return taken, nil
}

func (r *npyReader) checkHas(end int) error {
	switch {
	case end < 0:
		return errors.New("the header is damaged: the array's size overflows 64 bits")
	case r.size >= 0 && r.size < end:
		return cutOff(r.size, end)
	}
	return nil
}

func (r *npyReader) array() (*Array, error) {
	t, isFortran, err := r.describe(maxNpyHeader)
	if err != nil {
		return nil, err
	}
	data, err := r.take(t.Bytes())
	if err != nil {
		return nil, err
	}
	t.Open = func() (io.Reader, error) { return Section(data), nil }
	if isFortran {
		return &Array{t.ColumnMajor()}, nil
	}
	return &Array{t}, nil
}

// describe reads the header, and gives a tensor that cannot yet be opened.
func (r *npyReader) describe(maxHeader int) (t *Tensor, isFortran bool, err error) {
	header, err := r.header(maxHeader)
	if err != nil {
		return nil, false, err
	}
	return parseNpyHeader(header)
}

func (r *npyReader) header(maxHeader int) (string, error) {
	start, err := r.Peek(sniffBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return "", err
	}
	if format, err := sniff(start); err != nil {
		return "", err
	} else if format == Zip {
		return "", errors.New("the file is a zip archive, which cannot be read from a pipe or from another archive")
	} else if format != Npy {
		return "", fmt.Errorf("the file is %s, want a .npy or .npz file; save the array with numpy.save", format)
	}
	prefix, err := r.take(len(npyMagic) + 2)
	if err != nil {
		return "", err
	}
	version := prefix[len(npyMagic)]
	if version < 1 || version > 3 {
		return "", fmt.Errorf("the .npy format version is %d, want 1 to 3", version)
	}
	field, err := r.take(min(2*int(version), 4))
	if err != nil {
		return "", err
	}
	length := int(binary.LittleEndian.Uint32(append(field, 0, 0)))
	if length > maxHeader {
		return "", fmt.Errorf("the header has %d bytes, want at most %d", length, maxHeader)
	}
	header, err := r.take(length)
	return string(header), err
}

// The header is a Python dict, which writers other than NumPy order and space as they like.
var (
	npyDescr  = regexp.MustCompile(`['"]descr['"]\s*:\s*(?:['"]([^'"]*)['"]|\[)`)
	npyOrder  = regexp.MustCompile(`['"]fortran_order['"]\s*:\s*(True|False)`)
	npyShape  = regexp.MustCompile(`['"]shape['"]\s*:\s*\(([\d\s,L]*)\)`)
	npyLength = regexp.MustCompile(`\d+`)
)

func parseNpyHeader(header string) (t *Tensor, isFortran bool, err error) {
	descr, order, shape := npyDescr.FindStringSubmatch(header), npyOrder.FindStringSubmatch(header), npyShape.FindStringSubmatch(header)
	if descr == nil || order == nil || shape == nil {
		return nil, false, errors.New("the header is damaged: it lacks a valid descr, fortran_order or shape")
	}
	t = &Tensor{Name: "the array"}
	switch t.Type, t.BigEndian = NumPyType(descr[1]); {
	case descr[1] == "":
		return nil, false, errors.New("the array holds records, want plain numbers")
	case descr[1] == "|O":
		return nil, false, errors.New("the array holds pickled Python objects, want numbers; pad ragged sequences to one length")
	case t.Type.Size() == 0:
		return nil, false, fmt.Errorf("the array has type %s, want real numbers of at most 64 bits", descr[1])
	}
	for _, digits := range npyLength.FindAllString(shape[1], -1) {
		length, err := strconv.Atoi(digits)
		if err != nil {
			return nil, false, fmt.Errorf("the header is damaged: the length %s overflows 64 bits", digits)
		}
		t.Shape = append(t.Shape, length)
	}
	return t, order[1] == "True", nil
}

// Floats gives an array's elements in row-major order.
func Floats[T Float](a *Array) ([]T, error) { return Values[T](a.Tensor) }

// WriteNpy writes row-major values as a .npy file.
func WriteNpy[T Float](w io.Writer, shape Shape, values []T) error {
	const prefix = npyMagic + "\x01\x00"
	header := fmt.Sprintf("{'descr': '<f%d', 'fortran_order': False, 'shape': %v, }", TypeOf[T]().Size(), shape)
	unpadded := len(prefix) + 2 + len(header) + 1
	header += strings.Repeat(" ", checked.RoundUp(unpadded, npyAlignment)-unpadded) + "\n"
	if _, err := w.Write(append(binary.LittleEndian.AppendUint16([]byte(prefix), uint16(len(header))), header...)); err != nil {
		return err
	}
	for chunk := range slices.Chunk(values, chunkElements) {
		if err := binary.Write(w, binary.LittleEndian, chunk); err != nil {
			return err
		}
	}
	return nil
}
