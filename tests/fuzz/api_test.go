package fuzz

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/capi/header"
)

// api is what the headers declare.
type api struct {
	functions []*function
	menu      []*function // those that compute appear many times
	enums     map[string][]int
	structs   map[string]header.Struct
	objects   map[string]*objectType
	kinds     []*objectType
}

type function struct {
	header.Function
	entry    entry
	values   int // parameters, and the fields that they point to
	computes bool

	calls, successes int
}

// objectType is a type of handle.
type objectType struct {
	name            string
	create, destroy *function
	setters         []*function
}

var (
	computing = regexp.MustCompile(`Forward|Backward|Step$|RunModel|(?i:matmul$)`)
	// The 4d setters fit few uses. Seeding XORWOW would take most of the time, so it is restored.
	setter, slowSetter = regexp.MustCompile(`Set\D*Descriptor(_?[vV]\d+|Ex)?$|miopenRestore`), "miopenSetDropoutDescriptor"
	// The old cuDNN calls also run on what the current setter has set, but not the other way round.
	oldSetter = regexp.MustCompile(`^cudnnSetRNNDescriptor(_v[56])?$`)
	// These fill arrays of handles, or make one from another, which a sequence cannot follow. Saving would
	// write to whatever path a twist made.
	unfit = regexp.MustCompile(`^cudnn.*(Algorithm|Plan)|SaveModel`)
	// Enumerators that no compute call takes are left to twisted arguments.
	oddConstant = regexp.MustCompile(`_U?INT\d|Int\d|FP[48]|Float8|BOOLEAN|VECT_C|Unknown|_COUNT$`)
)

const (
	computeWeight = 8
	savedModel    = "../../model/testdata/lstm.safetensors"
)

func readAPI(t testing.TB) *api {
	a := &api{enums: map[string][]int{}, structs: map[string]header.Struct{}, objects: map[string]*objectType{}}
	var handles []string
	for _, face := range []string{"rnnshim.h", "compat/miopen/miopen.h", "compat/cudnn.h", "compat/rnnshim_cudnn_old_rnn.h"} {
		h, err := header.Read("../../include/" + face)
		require.NoError(t, err)
		handles = append(handles, h.Handles...)
		for _, enum := range h.Enums {
			for _, constant := range enum.Constants {
				if value, err := strconv.Atoi(constant.Value); err == nil && !oddConstant.MatchString(constant.Name) {
					a.enums[enum.Name] = append(a.enums[enum.Name], value)
				}
			}
		}
		for _, s := range h.Structs {
			a.structs[s.Name] = s
		}
		for _, declared := range h.Functions {
			if strings.HasSuffix(declared.Result, "Status_t") && !unfit.MatchString(declared.Name) {
				f := &function{Function: declared, entry: findEntry("rnnshim_" + declared.Name)}
				require.NotZero(t, f.entry, "%s is declared but not exported", f.Name)
				a.add(f, handles)
			}
		}
	}
	return a
}

func (a *api) add(f *function, handles []string) {
	f.values, f.computes = a.countValues(f.Parameters), computing.MatchString(f.Name)
	a.functions, a.menu = append(a.functions, f), append(a.menu, f)
	if f.computes {
		a.menu = append(a.menu, slices.Repeat([]*function{f}, computeWeight-1)...)
	}
	if len(f.Parameters) == 0 || !slices.Contains(handles, f.Parameters[0].Base) {
		return
	}
	name := f.Parameters[0].Base
	if a.objects[name] == nil {
		a.objects[name] = &objectType{name: name}
		a.kinds = append(a.kinds, a.objects[name])
	}
	switch o := a.objects[name]; {
	case strings.Contains(f.Name, "Create"), strings.Contains(f.Name, "Open"):
		o.create = cmp.Or(o.create, f)
	case strings.Contains(f.Name, "Destroy"):
		o.destroy = f
	case setter.MatchString(f.Name) && f.Name != slowSetter && !oldSetter.MatchString(f.Name):
		o.setters = append(o.setters, f)
	}
}

func (a *api) named(name string) *function {
	return a.functions[slices.IndexFunc(a.functions, func(f *function) bool { return f.Name == name })]
}

func (a *api) countValues(variables []header.Variable) int {
	count := len(variables)
	for _, v := range variables {
		count += a.countValues(a.structs[v.Base].Fields)
	}
	return count
}

// width gives the bytes of one value that is not a struct, which is also its alignment.
func (a *api) width(v header.Variable) int {
	switch {
	case v.Stars > 0 || a.objects[v.Base] != nil:
		return 8
	case v.Base == "char" || v.Base == "bool":
		return 1
	case a.enums[v.Base] != nil || slices.Contains([]string{"int", "unsigned", "unsigned int", "int32_t", "uint32_t", "float"}, v.Base):
		return 4
	}
	return 8
}
