package arrayfile

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
)

// Input is an array that a user names: a .npy file, which may be a pipe, or an array in an .npz.
type Input struct {
	Path      string
	Array     string // its name in the archive, if one was given
	IsArchive bool
}

// ParseInput takes "FILE" or "FILE:NAME". A file whose own name has the colon comes first.
func ParseInput(argument string) Input {
	if _, err := os.Stat(argument); err == nil {
		return Input{Path: argument, IsArchive: isArchive(argument)}
	}
	for i, letter := range argument {
		if letter == ':' && isArchive(argument[:i]) {
			return Input{Path: argument[:i], Array: argument[i+1:], IsArchive: true}
		}
	}
	return Input{Path: argument}
}

func isArchive(path string) bool {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() { // looking into a pipe would use it up
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	format, _ := Sniff(io.NewSectionReader(file, 0, info.Size()))
	return format == Zip
}

// Read calls use while the array can be read. With no name given, that is an archive's only array, or
// else the one that has the usual name.
func (in Input) Read(usualName string, use func(*Tensor) error) error {
	if !in.IsArchive {
		array, err := ReadNpy(in.Path)
		if err != nil {
			return err
		}
		return use(array.Tensor)
	}
	file, err := os.Open(in.Path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	archive, err := ReadArchive(io.NewSectionReader(file, 0, info.Size()))
	if err != nil {
		return err
	}
	t, err := in.choose(archive.Npz(), usualName)
	if err != nil {
		return err
	}
	if err := t.Check(); err != nil {
		return err
	}
	return use(t)
}

func (in Input) choose(arrays map[string]*Tensor, usualName string) (*Tensor, error) {
	names, name := slices.Sorted(maps.Keys(arrays)), cmp.Or(in.Array, usualName)
	switch {
	case len(names) == 0:
		return nil, errors.New("the file is a zip archive with no .npy array in it; save the array with numpy.save")
	case len(names) == 1 && in.Array == "":
		return arrays[names[0]], nil
	case arrays[name] == nil:
		return nil, fmt.Errorf("it has no array named %s, only %s; choose one as %s:%s", name, Listed(names), in.Path, names[0])
	}
	return arrays[name], nil
}

// Listed joins names for a message, and counts those beyond the first dozen.
func Listed(names []string) string {
	const most = 12
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
