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
type Array struct {
	Shape Shape

	kind    byte // NumPy's letter: f, i, u, or V for bytes with no meaning to it
	size    int
	order   binary.ByteOrder
	fortran bool
	data    []byte
}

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
	switch {
	case end < 0:
		return nil, errors.New("the header is damaged: the array's size overflows 64 bits")
	case r.size >= 0 && r.size < end:
		return nil, cutOff(r.size, end)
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

func (r *npyReader) array() (*Array, error) {
	header, err := r.header()
	if err != nil {
		return nil, err
	}
	a, err := parseNpyHeader(header)
	if err != nil {
		return nil, err
	}
	a.data, err = r.take(checked.Mul(a.Shape.Elements(), a.size))
	return a, err
}

func (r *npyReader) header() (string, error) {
	start, err := r.Peek(sniffBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return "", err
	}
	if format, err := sniff(start); err != nil {
		return "", err
	} else if format != Npy {
		return "", fmt.Errorf("the file is %s, want a .npy file; save the array with numpy.save", format)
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
	if length > maxNpyHeader {
		return "", fmt.Errorf("the header has %d bytes, want at most %d", length, maxNpyHeader)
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
	npyNumber = regexp.MustCompile(`^([<>|=]?)(f[248]|[iu][1248]|V2)$`)
)

func parseNpyHeader(header string) (*Array, error) {
	descr, order, shape := npyDescr.FindStringSubmatch(header), npyOrder.FindStringSubmatch(header), npyShape.FindStringSubmatch(header)
	if descr == nil || order == nil || shape == nil {
		return nil, errors.New("the header is damaged: it lacks a valid descr, fortran_order or shape")
	}
	number := npyNumber.FindStringSubmatch(descr[1])
	switch {
	case descr[1] == "":
		return nil, errors.New("the array holds records, want plain numbers")
	case descr[1] == "|O":
		return nil, errors.New("the array holds pickled Python objects, want numbers; pad ragged sequences to one length")
	case number == nil:
		return nil, fmt.Errorf("the array has type %s, want real numbers of at most 64 bits", descr[1])
	}
	a := &Array{kind: number[2][0], size: int(number[2][1] - '0'), order: binary.LittleEndian, fortran: order[1] == "True"}
	if number[1] == ">" {
		a.order = binary.BigEndian
	}
	for _, digits := range npyLength.FindAllString(shape[1], -1) {
		length, err := strconv.Atoi(digits)
		if err != nil {
			return nil, fmt.Errorf("the header is damaged: the length %s overflows 64 bits", digits)
		}
		a.Shape = append(a.Shape, length)
	}
	return a, nil
}

var npyFloats = map[string]Element{
	"f2": Float16, "f4": Float32, "f8": Float64,
	"V2": BFloat16, // NumPy has no name for it
}

// Floats gives the elements of a floating-point array in row-major order.
func Floats[T Float](a *Array) ([]T, error) {
	stored, ok := npyFloats[fmt.Sprintf("%c%d", a.kind, a.size)]
	if !ok {
		return nil, errors.New("the array holds integers, want float16, bfloat16, float32 or float64")
	}
	values, err := allocate[T](a.Shape.Elements(), len(a.data))
	if err != nil {
		return nil, err
	}
	if !a.fortran {
		decode(values, a.data, stored, a.order)
		return values, nil
	}
	for i := range values {
		decode(values[i:i+1], a.data[columnMajorIndex(i, a.Shape)*a.size:], stored, a.order)
	}
	return values, nil
}

func columnMajorIndex(rowMajor int, shape Shape) (index int) {
	for _, length := range slices.Backward(shape) {
		index, rowMajor = index*length+rowMajor%length, rowMajor/length
	}
	return index
}

// Integers gives the elements of a vector of integers.
func (a *Array) Integers() ([]int, error) {
	switch {
	case a.kind != 'i' && a.kind != 'u':
		return nil, errors.New("the array holds floating-point numbers, want integers")
	case len(a.Shape) > 1:
		return nil, fmt.Errorf("the shape is %v, want one axis", a.Shape)
	}
	values, err := allocate[int](a.Shape.Elements(), len(a.data))
	if err != nil {
		return nil, err
	}
	values = values[:0]
	for element := range slices.Chunk(a.data, a.size) {
		// The element goes into the top of a word, and the shift extends its sign.
		var word [8]byte
		if a.order == binary.BigEndian {
			copy(word[:], element)
		} else {
			copy(word[len(word)-a.size:], element)
		}
		bits, shift := a.order.Uint64(word[:]), 8*(len(word)-a.size)
		if a.kind == 'i' {
			values = append(values, int(bits)>>shift)
		} else {
			values = append(values, int(bits>>shift))
		}
	}
	return values, nil
}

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
