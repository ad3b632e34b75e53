//go:build !linux || rnnshim_portable

package ledger

import "errors"

func (s *storage) mapChunk() ([]byte, error) {
	if s.path != "" {
		return nil, errors.New("only a build for Linux can keep a ledger in a file")
	}
	return make([]byte, chunkSize), nil
}

// forkGuard has nothing to tell: only a C host forks.
type forkGuard struct{}

func newForkGuard() forkGuard { return forkGuard{} }

func (*forkGuard) inChild() bool { return false }
