package arrayfile

import (
	"errors"
	"fmt"
	"io"
)

// Index is the table of contents of a checkpoint that is split into shards, in Hugging Face's form.
type Index struct {
	Shards   map[string]string // by tensor, the file that holds it
	Metadata map[string]string
}

// ReadIndex reads a file such as model.safetensors.index.json.
func ReadIndex(file *io.SectionReader) (*Index, error) {
	if file.Size() > maxSafetensorsHeader {
		return nil, fmt.Errorf("the index has %d bytes, want at most %d", file.Size(), maxSafetensorsHeader)
	}
	text := make([]byte, file.Size())
	if _, err := file.ReadAt(text, 0); err != nil {
		return nil, err
	}
	members, err := jsonMembers(text)
	if err != nil {
		return nil, fmt.Errorf("the index is damaged: %w", err)
	}
	if members["weight_map"] == nil {
		return nil, errors.New("the file is JSON text with no weight_map, want a model or the index of its shards")
	}
	index := &Index{}
	if index.Metadata, err = jsonStrings(members["metadata"]); err != nil {
		return nil, fmt.Errorf("the index's metadata is damaged: %w", err)
	}
	entries, err := jsonMembers(members["weight_map"])
	if err != nil {
		return nil, fmt.Errorf("the index's weight_map is damaged: %w", err)
	}
	if index.Shards, err = jsonStrings(members["weight_map"]); err != nil || len(index.Shards) != len(entries) {
		return nil, errors.New("the index's weight_map is damaged: it must give a file's name for each tensor")
	}
	return index, nil
}
