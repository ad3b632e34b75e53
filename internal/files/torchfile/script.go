package torchfile

import (
	"io"
	"regexp"
	"strings"

	"github.com/rnnshim/rnnshim/internal/files/arrayfile"
)

// scriptedRNNs begins the names of PyTorch's recurrent classes.
const scriptedRNNs = "__torch__.torch.nn.modules.rnn"

// Scripting leaves a module's settings in its class as constants, and tracing as the calls that it made.
var (
	scriptedFunction = regexp.MustCompile(`(?m)^  (?:nonlinearity|mode) : Final\[str\] = "(?:RNN_)?((?i)tanh|relu)"`)
	tracedFunction   = regexp.MustCompile(`torch\.rnn_(tanh|relu)\(`)
	cellsFunction    = regexp.MustCompile(`torch\.(tanh|relu)\(`)
	scriptedFirst    = regexp.MustCompile(`(?m)^  batch_first : Final\[bool\] = True$`)
	// The call for a packed batch has no batch_first, and ends in only two truth values.
	tracedFirst = regexp.MustCompile(`(?m)torch\.(?:lstm|gru|rnn_tanh|rnn_relu)\(.*(?:, True|, False){2}, True\)$`)
)

// scriptClasses gives the settings that a TorchScript archive's source shows, by the full name of their class.
// A source that is damaged or too long shows none.
func scriptClasses(archive arrayfile.Archive, folder string) map[string]Module {
	classes, left := map[string]Module{}, int64(16<<20)
	for name, member := range archive {
		path, isCode := strings.CutPrefix(name, folder+"code/")
		if path, isSource := strings.CutSuffix(path, ".py"); isCode && isSource {
			in, err := member.Open()
			if err != nil {
				return nil
			}
			source, err := io.ReadAll(io.LimitReader(in, left))
			if left -= int64(len(source)); err != nil || left == 0 {
				return nil
			}
			addClasses(classes, strings.ReplaceAll(path, "/", "."), string(source))
		}
	}
	return classes
}

func addClasses(classes map[string]Module, pythonModule, source string) {
	for class := range strings.SplitSeq("\n"+source, "\nclass ") {
		name, body, _ := strings.Cut(class, "(")
		if !strings.Contains(body, "weight_ih") { // far quicker than the patterns
			continue
		}
		function := tracedFunction
		if scriptedFunction.MatchString(body) {
			function = scriptedFunction
		} else if name == "RNNCell" && strings.HasPrefix(pythonModule, scriptedRNNs) {
			function = cellsFunction
		}
		settings := Module{soleMatch(function, body), scriptedFirst.MatchString(body) || tracedFirst.MatchString(body)}
		if settings != (Module{}) && len(pythonModule) <= maxNameBytes {
			classes[pythonModule+"."+name] = settings
		}
	}
}

// soleMatch gives what a pattern's group matches, in lower case, unless that differs from place to place.
func soleMatch(pattern *regexp.Regexp, text string) (found string) {
	for _, match := range pattern.FindAllStringSubmatch(text, -1) {
		if found != "" && !strings.EqualFold(found, match[1]) {
			return ""
		}
		found = strings.ToLower(match[1])
	}
	return found
}
