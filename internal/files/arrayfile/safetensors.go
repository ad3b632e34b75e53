package arrayfile

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/rnnshim/rnnshim/internal/basics/checked"
)

const (
	safetensorsPrefix    = 8           // the header's length
	maxSafetensorsHeader = 100_000_000 // the format's own limit
)

// safetensorsEntry is a tensor as the header describes it.
type safetensorsEntry struct {
	name, dtype string
	shape       Shape
	start, end  int
}

func parseSafetensorsEntry(name string, text json.RawMessage) (*safetensorsEntry, error) {
	members, err := jsonMembers(text)
	if err != nil {
		return nil, err
	}
	shape, hasShape := jsonInts(members["shape"])
	offsets, hasOffsets := jsonInts(members["data_offsets"])
	var dtype string
	switch {
	case json.Unmarshal(members["dtype"], &dtype) != nil || dtype == "":
		return nil, errors.New("it lacks a valid dtype")
	case !hasShape:
		return nil, errors.New("it lacks a valid shape")
	case !hasOffsets || len(offsets) != 2 || offsets[0] < 0 || offsets[1] < offsets[0]:
		return nil, errors.New("it lacks valid data_offsets")
	}
	return &safetensorsEntry{name, dtype, shape, offsets[0], offsets[1]}, nil
}

func looksLikeSafetensors(start []byte) bool {
	return len(start) > safetensorsPrefix && start[safetensorsPrefix] == '{' && binary.LittleEndian.Uint64(start) < 1<<56
}

// ReadSafetensors lists a file's tensors, by name, and reads none of them. Each
// has bytes of its own within the file, whatever its type.
func ReadSafetensors(file *io.SectionReader) (map[string]*Tensor, error) {
	tensors, _, err := ReadSafetensorsAndMetadata(file)
	return tensors, err
}

// ReadSafetensorsAndMetadata also gives the strings of the header's __metadata__.
func ReadSafetensorsAndMetadata(file *io.SectionReader) (tensors map[string]*Tensor, metadata map[string]string, err error) {
	members, dataStart, err := readSafetensorsHeader(file)
	if err != nil {
		return nil, nil, err
	}
	if metadata, err = jsonStrings(members["__metadata__"]); err != nil {
		return nil, nil, fmt.Errorf("the header's __metadata__ is damaged: %w", err)
	}
	delete(members, "__metadata__")
	entries := make([]*safetensorsEntry, len(members))
	for i, name := range slices.Sorted(maps.Keys(members)) {
		if entries[i], err = parseSafetensorsEntry(name, members[name]); err != nil {
			return nil, nil, fmt.Errorf("the header's entry for %s is damaged: %w", name, err)
		}
	}
	if err := checkPlaces(entries, dataStart, int(file.Size())); err != nil {
		return nil, nil, err
	}
	tensors = make(map[string]*Tensor, len(entries))
	for _, e := range entries {
		data := io.NewSectionReader(file, int64(dataStart+e.start), int64(e.end-e.start))
		tensors[e.name] = Stored(e.name, cmp.Or(safetensorsTypes[e.dtype], Element(strings.ToUpper(e.dtype))), e.shape, data)
	}
	return tensors, metadata, nil
}

func checkPlaces(entries []*safetensorsEntry, dataStart, fileSize int) error {
	slices.SortStableFunc(entries, func(a, b *safetensorsEntry) int {
		return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(a.end, b.end))
	})
	last := &safetensorsEntry{}
	for _, e := range entries {
		if e.start < last.end {
			return fmt.Errorf("the header is damaged: %s overlaps %s", e.name, last.name)
		}
		last = e
	}
	switch end := checked.Add(dataStart, last.end); {
	case end < 0:
		return fmt.Errorf("the header's entry for %s is damaged: its end overflows 64 bits", last.name)
	case end > fileSize:
		return cutOff(fileSize, end)
	}
	return nil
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
	if entries, err = jsonMembers(header); err != nil {
		return nil, 0, fmt.Errorf("the header is damaged: %w", err)
	}
	return entries, end, nil
}

var safetensorsTypes = map[string]Element{
	"F16": Float16, "BF16": BFloat16, "F32": Float32, "F64": Float64, "BOOL": Bool,
	"I8": Int8, "I16": Int16, "I32": Int32, "I64": Int64, "U8": Uint8, "U16": Uint16, "U32": Uint32, "U64": Uint64,
}
