package torchfile

import (
	"bytes"
	"io"
	"strings"

	"github.com/rnnshim/rnnshim/internal/files/arrayfile"
)

// scriptNonlinearity searches a TorchScript archive's source, which is where tracing leaves the function of
// an nn.RNN. It gives "" unless the source calls just one of the two.
func scriptNonlinearity(archive arrayfile.Archive, folder string) (found string) {
	left := int64(16 << 20)
	for name, member := range archive {
		if !strings.HasPrefix(name, folder+"code/") || !strings.HasSuffix(name, ".py") {
			continue
		}
		in, err := member.Open()
		if err != nil {
			return ""
		}
		source, err := io.ReadAll(io.LimitReader(in, left))
		if left -= int64(len(source)); err != nil || left == 0 {
			return ""
		}
		for _, function := range []string{"tanh", "relu"} {
			if !bytes.Contains(source, []byte("torch.rnn_"+function)) {
				continue
			}
			if found != "" && found != function {
				return ""
			}
			found = function
		}
	}
	return found
}
