package findings

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/rnnshim/rnnshim/internal/basics/plain"
	"github.com/rnnshim/rnnshim/internal/objects/object"
)

const labelsShown = 3

// newStream is the call that makes a model.Stream.
const newStream = "model.Model.NewStream"

// leakMessage says what leaked, how it became the caller's and what frees it.
func (g *group) leakMessage(f *Finding) string {
	they, them, were, verb, done := "it", "it", "was", "Destroy", "destroyed"
	if g.count != 1 {
		they, them, were = "they", "them", "were"
	}
	giver := cmp.Or(f.calls[transferred], f.calls[created])
	noun, call := g.kind.Noun(), freeingCall(g.kind, giver)
	if whole, ok := closers[giver]; ok {
		noun, call, verb, done = whole.noun, whole.call, "Close", "closed"
	} else if g.kind == object.Memory {
		verb, done = "Free", "freed"
	}
	message := counted(g.count, noun) + g.labelList()
	if f.CutShort {
		message += fmt.Sprintf(" %s live when the process was cut short.", were)
	} else {
		message += fmt.Sprintf(" %s not %s.", were, done)
	}
	if g.stacks[transferred] != nil {
		where := ""
		if frames := f.Stacks.Transferred; len(frames) > 0 {
			where = " at " + frames[0].position()
		}
		message += fmt.Sprintf(" %s%s transferred %s to the caller.", cmp.Or(f.calls[transferred], "A Get"), where, them)
	}
	if call != "" {
		message += fmt.Sprintf(" %s %s with %s.", verb, them, call)
	}
	if g.stacks == [roleCount]*stack{} {
		message += fmt.Sprintf(" Tracking was off when %s %s made, so there is no stack.", they, were)
	}
	return message
}

func (g *group) labelList() string {
	if len(g.labels) == 0 {
		return ""
	}
	var shown []string
	for i, label := range g.labels {
		if i == labelsShown {
			shown = append(shown, "...")
		} else {
			shown = append(shown, `"`+plain.Text(label)+`"`)
		}
	}
	return " (" + strings.Join(shown, ", ") + ")"
}

var (
	cFamily  = regexp.MustCompile(`^(rnnshim|miopen|cudnn|hip|cuda|cublas|curand)[A-Z]\w*$`)
	cCreator = regexp.MustCompile(`^(\w*)Create(\w*?)(With\w*)?$`)

	// pinnedFrees are the allocators that a family's plain Free does not undo.
	pinnedFrees = map[string]string{
		"cudaMallocHost": "cudaFreeHost",
		"cudaHostAlloc":  "cudaFreeHost",
		"hipHostMalloc":  "hipHostFree",
		"hipHostAlloc":   "hipHostFree",
		"hipMallocHost":  "hipHostFree",
	}

	// closers are for the calls that give the caller a value with the object inside.
	closers = map[string]struct{ noun, call string }{
		"model.Load":              {"model", "model.Model.Close"},
		"model.Parse":             {"model", "model.Model.Close"},
		"model.LoadFrom":          {"model", "model.Model.Close"},
		"model.New":               {"model", "model.Model.Close"},
		"model.Model.WithWeights": {"model", "model.Model.Close"},
		newStream:                 {"model stream", "model.Stream.Close"},
	}

	goFrees = map[object.Kind]string{
		object.Handle:    "device.Handle.Destroy",
		object.Tensor:    "descriptor.Tensor.Destroy",
		object.Sequence:  "descriptor.Sequence.Destroy",
		object.Dropout:   "dropout.Descriptor.Destroy",
		object.RNN:       "rnn.Descriptor.Destroy",
		object.Attention: "attention.Descriptor.Destroy",
		object.Memory:    "device.Memory.Free",
		object.Stepper:   "rnn.Stepper.Destroy",
	}
)

// freeingCall names the call that frees an object, in the API of the call that
// gave it to the caller. It gives "" if it cannot tell.
func freeingCall(kind object.Kind, giver string) string {
	family := cFamily.FindStringSubmatch(giver)
	switch {
	case strings.Contains(giver, "."):
		return goFrees[kind]
	case family == nil:
		return ""
	case kind == object.Memory:
		return cmp.Or(pinnedFrees[giver], family[1]+"Free")
	case kind == object.Dropout:
		return family[1] + "DestroyDropoutDescriptor"
	case kind == object.Model:
		return "rnnshimDestroyModel"
	case kind == object.File:
		return "rnnshimDestroyModelFile"
	case kind == object.Stepper:
		return "rnnshimDestroyStepper"
	case kind == object.Generator:
		return "curandDestroyGenerator"
	case kind == object.BLAS:
		return "cublasDestroy"
	case cCreator.MatchString(giver):
		return cCreator.ReplaceAllString(strings.Replace(giver, "hipExt", "hip", 1), "${1}Destroy${2}")
	}
	return ""
}
