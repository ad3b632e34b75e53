package model

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rnnshim/rnnshim/internal/files/arrayfile"
)

var (
	indexName = regexp.MustCompile(`\.index(\.[^.]+)?\.json$`)
	shardName = regexp.MustCompile(`^(.*-)(\d{5})(-of-(\d{5})\b.*)$`)
	// usualNames are those of a model in its folder, the preferred one first.
	usualNames = []string{"model.safetensors", "model.safetensors.index.json", "pytorch_model.bin", "pytorch_model.bin.index.json", "saved_model.pb"}
)

// modelIn gives the file that a folder stands for. Any other path stands for itself.
func modelIn(path string) (string, error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return path, err
	}
	folder := strings.TrimSuffix(path, string(filepath.Separator)) + string(filepath.Separator)
	for _, name := range usualNames {
		if _, err := os.Stat(folder + name); err == nil {
			return folder + name, nil
		}
	}
	if indexes := indexesIn(folder); len(indexes) == 1 {
		return folder + indexes[0], nil
	}
	return "", errors.New("it is a folder with no model.safetensors, pytorch_model.bin or single index of shards; name the model's file")
}

func indexesIn(folder string) (names []string) {
	entries, _ := os.ReadDir(folder) // a folder that cannot be listed still lets its files be read
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), ".json") && indexName.MatchString(entry.Name()) {
			names = append(names, entry.Name())
		}
	}
	return names
}

// readIndexed reads a checkpoint from the index of its shards.
func readIndexed(o *origin) (*contents, error) {
	index, err := arrayfile.ReadIndex(o.SectionReader)
	if err != nil {
		return nil, err
	}
	return readShards(o, index)
}

// readCheckpoint reads a state dict. If the file is a shard it reads them all, since one alone may look
// like a whole, smaller RNN.
func readCheckpoint(o *origin) (*contents, error) {
	d, err := readStateDict(o.SectionReader)
	if err != nil {
		return nil, err
	}
	if o.path == "" {
		return d.contents(), nil
	}
	folder, name := filepath.Split(o.path)
	isOwn := func(shard string) bool { return filepath.Clean(shard) == name }
	var unusable error
	for _, indexName := range indexesIn(folder + ".") {
		index, err := readIndexBeside(folder + indexName)
		if err != nil {
			unusable = arrayfile.Blame(indexName, err)
		} else if slices.ContainsFunc(slices.Collect(maps.Values(index.Shards)), isOwn) {
			o.paths = append(o.paths, folder+indexName)
			return readShards(o, index)
		}
	}
	if parts := shardName.FindStringSubmatch(name); parts != nil {
		if err := d.addNumberedShards(o, parts); err != nil {
			return nil, fmt.Errorf("it is a shard, and needs its index or all the others beside it: %w", cmp.Or(unusable, err))
		}
	}
	return d.contents(), nil
}

func readIndexBeside(path string) (*arrayfile.Index, error) {
	o, err := openOrigin(path)
	if err != nil {
		return nil, err
	}
	defer o.close()
	return arrayfile.ReadIndex(o.SectionReader)
}

func readShard(o *origin, name string) (*stateDict, error) {
	file, err := o.sibling(name)
	if err != nil {
		return nil, err
	}
	d, err := readStateDict(file)
	return d, arrayfile.Blame(name, err)
}

// readShards lets a shard be absent or damaged. That spoils only the tensors that the index puts in it.
func readShards(o *origin, index *arrayfile.Index) (*contents, error) {
	names := slices.Compact(slices.Sorted(maps.Values(index.Shards)))
	const maxShards = 4096
	if len(names) == 0 || len(names) > maxShards {
		return nil, fmt.Errorf("the index names %d shards, want 1 to %d", len(names), maxShards)
	}
	whole := &stateDict{tensors: map[string]*arrayfile.Tensor{}, metadata: index.Metadata}
	shards, faults := map[string]*stateDict{}, map[string]error{}
	for _, name := range names {
		switch shards[name], faults[name] = readShard(o, name); {
		case errors.Is(faults[name], errOutside):
			return nil, faults[name]
		case faults[name] == nil:
			whole.add(shards[name])
		}
	}
	if whole.format == "" {
		return nil, faults[names[0]]
	}
	for key, name := range index.Shards {
		switch {
		case faults[name] != nil:
			whole.tensors[key] = unreadable(key, faults[name])
		case shards[name].tensors[key] != nil:
			whole.tensors[key] = shards[name].tensors[key]
		case whole.metadata[key] == "":
			whole.tensors[key] = unreadable(key, fmt.Errorf("the index puts it in %s, which lacks it", name))
		}
	}
	return whole.contents(), nil
}

// addNumberedShards reads the others of a file whose name is in the parts of shardName.
func (d *stateDict) addNumberedShards(o *origin, parts []string) error {
	own, _ := strconv.Atoi(parts[2])
	count, _ := strconv.Atoi(parts[4])
	numbered := func(number int) string { return fmt.Sprintf("%s%05d%s", parts[1], number, parts[3]) }
	first := 1
	if _, err := o.sibling(numbered(0)); err == nil {
		first = 0
	}
	for number := first; number < first+count; number++ {
		if number == own {
			continue
		}
		shard, err := readShard(o, numbered(number))
		if err != nil {
			return err
		}
		d.add(shard)
	}
	return nil
}

func (d *stateDict) add(shard *stateDict) {
	d.format, d.fileBytes = cmp.Or(d.format, shard.format), d.fileBytes+shard.fileBytes
	for key, t := range shard.tensors {
		if d.tensors[key] != nil {
			t = unreadable(key, errors.New("two shards have it"))
		}
		d.tensors[key] = t
	}
	if d.metadata == nil {
		d.metadata = map[string]string{}
	}
	maps.Copy(d.metadata, shard.metadata)
}

func unreadable(key string, cause error) *arrayfile.Tensor {
	return &arrayfile.Tensor{Name: key, Fault: fmt.Errorf("%s cannot be read: %w", key, cause)}
}
