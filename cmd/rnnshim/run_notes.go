package main

import (
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rnnshim/rnnshim/internal/basics/plain"
	"github.com/rnnshim/rnnshim/internal/files/arrayfile"
	"github.com/rnnshim/rnnshim/model"
)

// otherSuffixes promise a format that run does not write.
var otherSuffixes = []string{".csv", ".tsv", ".txt", ".json", ".npz", ".pt", ".pth", ".safetensors", ".onnx", ".h5", ".mat", ".wav"}

func warn(stderr io.Writer, warning string) {
	fmt.Fprintln(stderr, "rnnshim: warning:", plain.Text(warning))
}

// printNotes says how a run that succeeded may differ from what was meant.
func (o *runOptions) printNotes(stderr io.Writer, description *model.Description, shapes runShapes) {
	for _, warning := range description.Warnings {
		warn(stderr, o.model+": "+warning)
	}
	if description.BatchFirst && !o.batchFirst && len(shapes.y) == 3 {
		warn(stderr, o.model+": the RNN was made with the batch first, but X was read as (steps, batch, input); see --batch-first")
	}
	for _, path := range []string{o.y, o.hn, o.cn} {
		if slices.Contains(otherSuffixes, strings.ToLower(filepath.Ext(path))) {
			warn(stderr, path+" is in the .npy format, whatever its name; read it with numpy.load")
		}
	}
	var left []string
	for _, names := range [][]string{description.Unapplied, description.Skipped} {
		if len(names) > 0 {
			left = append(left, arrayfile.Listed(names))
		}
	}
	if left != nil {
		fmt.Fprintln(stderr, "rnnshim: only the RNN was run; not applied:", plain.Text(strings.Join(left, "; ")))
	}
}
