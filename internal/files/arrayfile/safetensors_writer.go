package arrayfile

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"unicode/utf8"

	"github.com/rnnshim/rnnshim/internal/basics/checked"
)

// SafetensorsPlan is a file that has been laid out, and whose tensors are read as it is written.
type SafetensorsPlan struct {
	Bytes   int // of the whole file
	header  []byte
	tensors []*Tensor
}

type writtenEntry struct {
	DType   string `json:"dtype"`
	Shape   Shape  `json:"shape"`
	Offsets [2]int `json:"data_offsets"`
}

// unreadSizes has the format's types that cannot be read as numbers, but can be copied.
var unreadSizes = map[Element]int{"F8_E4M3": 1, "F8_E5M2": 1, "F8_E8M0": 1, "C64": 8}

func (t *Tensor) savedSize() int { return cmp.Or(t.Type.Size(), unreadSizes[t.Type]) }

func (t *Tensor) savedBytes() int { return checked.Mul(t.Shape.Elements(), t.savedSize()) }

// CheckSavable tells whether a safetensors file can have the tensor's bytes.
func (t *Tensor) CheckSavable() error {
	if t.savedSize() > 0 {
		return t.Fault
	}
	return t.Check()
}

// PlanSafetensors refuses what the format cannot hold. The widest types come first, so that
// every tensor is aligned for readers that map the file.
func PlanSafetensors(tensors []*Tensor, metadata map[string]string) (*SafetensorsPlan, error) {
	const metadataKey, alignment = "__metadata__", 8
	tensors = slices.SortedFunc(slices.Values(tensors), func(a, b *Tensor) int {
		return cmp.Or(cmp.Compare(b.savedSize(), a.savedSize()), cmp.Compare(a.Name, b.Name))
	})
	members, end := map[string]any{metadataKey: metadata}, 0
	for _, t := range tensors {
		start := end
		switch end = checked.Add(start, t.savedBytes()); {
		case t.CheckSavable() != nil:
			return nil, t.CheckSavable()
		case t.Name == "" || t.Name == metadataKey || !utf8.ValidString(t.Name):
			return nil, fmt.Errorf("a tensor's name is %q, want UTF-8 text other than %s", t.Name, metadataKey)
		case members[t.Name] != nil:
			return nil, fmt.Errorf("two tensors are named %s", t.Name)
		case end < 0:
			return nil, fmt.Errorf("with %s, of shape %v, the file's size overflows 64 bits", t.Name, t.Shape)
		}
		members[t.Name] = writtenEntry{DType: safetensorsType(t.Type), Shape: append(Shape{}, t.Shape...), Offsets: [2]int{start, end}}
	}
	text, err := json.Marshal(members)
	if err != nil {
		return nil, err
	}
	for len(text)%alignment != 0 {
		text = append(text, ' ')
	}
	if len(text) > maxSafetensorsHeader {
		return nil, fmt.Errorf("the header would have %d bytes, want at most %d", len(text), maxSafetensorsHeader)
	}
	header := append(binary.LittleEndian.AppendUint64(nil, uint64(len(text))), text...)
	return &SafetensorsPlan{Bytes: checked.Add(len(header), end), header: header, tensors: tensors}, nil
}

func safetensorsType(element Element) string {
	for name, known := range safetensorsTypes {
		if known == element {
			return name
		}
	}
	return string(element)
}

// Write writes the file.
func (p *SafetensorsPlan) Write(w io.Writer) error {
	out, chunk := bufio.NewWriter(w), make([]byte, 64<<10)
	_, _ = out.Write(p.header) // Flush repeats any error
	for _, t := range p.tensors {
		if err := writeLittleEndian(out, t, chunk); err != nil {
			return err
		}
	}
	return out.Flush()
}

func writeLittleEndian(w io.Writer, t *Tensor, chunk []byte) error {
	in, err := t.Open()
	for left := t.savedBytes(); left > 0 && err == nil; left -= len(chunk) {
		part := chunk[:min(left, len(chunk))]
		if _, err = io.ReadFull(in, part); err != nil {
			break
		}
		if t.BigEndian {
			for element := range slices.Chunk(part, t.savedSize()) {
				slices.Reverse(element)
			}
		}
		if _, err := w.Write(part); err != nil {
			return err
		}
	}
	if err == nil {
		err = requireEnd(in)
	}
	if err != nil {
		return fmt.Errorf("reading %s: %w", t.Name, err)
	}
	return nil
}

// requireEnd also has an archive compare its checksum.
func requireEnd(in io.Reader) error {
	extra, err := io.Copy(io.Discard, io.LimitReader(in, 1))
	if extra > 0 {
		return errors.New("it has more bytes than its shape")
	}
	return err
}
