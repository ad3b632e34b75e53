package arrayfile

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/rnnshim/rnnshim/internal/basics/checked"
)

const (
	safetensorsPrefix    = 8           // the header's length
	maxSafetensorsHeader = 100_000_000 // the format's own limit
)

// safetensorsEntry is a tensor as the header describes it.
type safetensorsEntry struct {
	DType   string `json:"dtype"`
	Shape   Shape  `json:"shape"`
	Offsets [2]int `json:"data_offsets"`

	name string
}

func looksLikeSafetensors(start []byte) bool {
	return len(start) > safetensorsPrefix && start[safetensorsPrefix] == '{' && binary.LittleEndian.Uint64(start) < 1<<56
}

// ReadSafetensors lists a file's tensors, by name, and reads none of them. Each
// has bytes of its own within the file, whatever its type.
func ReadSafetensors(file *io.SectionReader) (map[string]*Tensor, error) {
	entries, dataStart, err := readSafetensorsHeader(file)
	if err != nil {
		return nil, err
	}
	delete(entries, "__metadata__")
	tensors := make(map[string]*Tensor, len(entries))
	var places []*safetensorsEntry
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		t := &safetensorsEntry{name: name}
		if json.Unmarshal(entries[name], t) != nil || t.Offsets[0] < 0 || t.Offsets[1] < t.Offsets[0] || checked.Add(dataStart, t.Offsets[1]) < 0 {
			return nil, fmt.Errorf("the header's entry for %s is damaged", name)
		}
		data := io.NewSectionReader(file, int64(dataStart+t.Offsets[0]), int64(t.Offsets[1]-t.Offsets[0]))
		tensors[name] = Stored(name, cmp.Or(safetensorsTypes[t.DType], Element(t.DType)), t.Shape, data)
		places = append(places, t)
	}
	slices.SortFunc(places, byPlace)
	last := &safetensorsEntry{}
	for _, t := range places {
		if t.Offsets[0] < last.Offsets[1] {
			return nil, fmt.Errorf("the header is damaged: %s overlaps %s", t.name, last.name)
		}
		last = t
	}
	if end := dataStart + last.Offsets[1]; end > int(file.Size()) {
		return nil, cutOff(int(file.Size()), end)
	}
	return tensors, nil
}

func byPlace(a, b *safetensorsEntry) int {
	return cmp.Or(slices.Compare(a.Offsets[:], b.Offsets[:]), cmp.Compare(a.name, b.name))
}

func readSafetensorsHeader(file *io.SectionReader) (entries map[string]json.RawMessage, end int, err error) {
	start, err := io.ReadAll(io.NewSectionReader(file, 0, sniffBytes))
	if err != nil {
		return nil, 0, err
	}
	if format, err := sniff(start); err != nil {
		return nil, 0, err
	} else if format != Safetensors {
		return nil, 0, fmt.Errorf("the file is %s, want %s", format, Safetensors)
	}
	length := int(binary.LittleEndian.Uint64(start))
	switch end = safetensorsPrefix + length; {
	case end > int(file.Size()):
		return nil, 0, cutOff(int(file.Size()), end)
	case length > maxSafetensorsHeader:
		return nil, 0, fmt.Errorf("the header has %d bytes, want at most %d", length, maxSafetensorsHeader)
	}
	header := make([]byte, length)
	if _, err := file.ReadAt(header, safetensorsPrefix); err != nil {
		return nil, 0, err
	}
	if err := json.Unmarshal(header, &entries); err != nil {
		return nil, 0, fmt.Errorf("the header is damaged: %w", err)
	}
	return entries, end, nil
}

var safetensorsTypes = map[string]Element{
	"F16": Float16, "BF16": BFloat16, "F32": Float32, "F64": Float64, "BOOL": Bool,
	"I8": Int8, "I16": Int16, "I32": Int32, "I64": Int64, "U8": Uint8, "U16": Uint16, "U32": Uint32, "U64": Uint64,
}
