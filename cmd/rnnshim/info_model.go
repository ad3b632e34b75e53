package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/rnnshim/rnnshim/internal/basics/plain"
	"github.com/rnnshim/rnnshim/internal/files/arrayfile"
	"github.com/rnnshim/rnnshim/model"
)

// printModel lists the RNNs that can be loaded and the rest of the file, and then fails if one cannot.
func printModel(stdout, stderr io.Writer, path string) error {
	file, err := model.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	names := file.RNNs()
	if len(names) == 0 {
		names = []string{""} // to learn why
	}
	var faults []error
	var rnns []model.Description
	rest := leftOut{tensors: file.Tensors()}
	for _, name := range names {
		description, err := file.Describe(model.Options{Name: name})
		if err != nil {
			faults = append(faults, err)
			continue
		}
		rest.narrow(&description, len(rnns) == 0)
		description.Unapplied = nil // which for many RNNs would add up
		rnns = append(rnns, description)
	}
	table := tabwriter.NewWriter(stdout, 0, 0, 2, ' ', 0)
	if len(rnns) > 0 {
		printRNNs(table, rnns)
	}
	rest.print(table, len(rnns) > 0)
	faults = append(faults, table.Flush())
	for _, description := range rnns {
		for _, warning := range description.Warnings {
			warn(stderr, path+": "+warning)
		}
	}
	return errors.Join(faults...)
}

func printRNNs(table io.Writer, rnns []model.Description) {
	fmt.Fprintln(table, "NAME\tCELL\tINPUT\tHIDDEN\tOUTPUT\tLAYERS\tDIRECTIONS\tBIAS\tTYPE")
	for _, description := range rnns {
		c := &description.Config
		cell := c.Cell.String()
		if description.MayBeReLU {
			cell = "tanh or relu"
		}
		fmt.Fprintf(table, "%s\t%s\t%d\t%d\t%d\t%d\t%d\t%v\t%v\n",
			plain.Text(description.Name), cell, c.InputSize, c.HiddenSize, c.OutputSize(), c.Layers, c.Directions(), c.Bias, c.Type)
	}
}

// leftOut is what none of a file's RNNs applies.
type leftOut struct {
	tensors []model.TensorInfo
	skipped []string
}

func (l *leftOut) narrow(description *model.Description, isFirst bool) {
	l.tensors = slices.DeleteFunc(l.tensors, func(t model.TensorInfo) bool {
		_, isUnapplied := slices.BinarySearch(description.Unapplied, t.Name)
		return !isUnapplied
	})
	if isFirst {
		l.skipped = slices.Clone(description.Skipped)
	}
	l.skipped = slices.DeleteFunc(l.skipped, func(name string) bool { return !slices.Contains(description.Skipped, name) })
}

func (l *leftOut) print(table io.Writer, followsRNNs bool) {
	if len(l.tensors) > 0 {
		if followsRNNs {
			fmt.Fprintln(table)
		}
		fmt.Fprintln(table, "NOT APPLIED\tTYPE\tSHAPE")
	}
	for _, t := range l.tensors {
		shape := arrayfile.Shape(t.Shape).String()
		if t.Type == "" {
			shape = "?"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\n", plain.Text(t.Name), plain.Text(cmp.Or(t.Type, "?")), shape)
	}
	if len(l.skipped) > 0 {
		fmt.Fprintln(table, "\nNOT COMPUTED:", plain.Text(strings.Join(l.skipped, ", ")))
	}
}
