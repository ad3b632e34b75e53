package fuzz

import (
	"math/rand/v2"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
)

// What these do would outlast the calls, or take most of their time.
var notRepeatable = regexp.MustCompile(`Create|Malloc|Limit|Tracking|Profil|Report|FailAllocation|miopenSetDropout`)

// All threads repeat the same sound calls, so they share every descriptor. In the
// second half they destroy them too.
func TestThreadsShareSetAndDestroyDescriptors(t *testing.T) {
	const threads, callsEach = 64, 100
	type prepared struct {
		*function
		arguments
	}
	w := newWorld(t)
	w.play(t, nil, nil, func(s *sequence) {
		var calls, destroys []prepared
		for _, f := range w.functions {
			c := &call{sequence: s, function: f, shape: s.shapes[plainRole]}
			if notRepeatable.MatchString(f.Name) {
				continue
			}
			switch given := c.arguments(); {
			case strings.Contains(f.Name, "Destroy"):
				destroys = append(destroys, prepared{f, given})
			case len(c.results) == 0: // else it may transfer ownership
				calls = append(calls, prepared{f, given})
			}
		}
		var group sync.WaitGroup
		var made, computed atomic.Int64
		for thread := range uint64(threads) {
			group.Go(func() {
				runtime.LockOSThread()
				defer runtime.UnlockOSThread()
				random := rand.New(rand.NewPCG(1, thread))
				for range callsEach {
					next := calls[random.IntN(len(calls))]
					if made.Add(1) > threads*callsEach/2 && random.IntN(50) == 0 {
						next = destroys[random.IntN(len(destroys))]
					}
					failure, succeeded := callEntry(next.entry, next.arguments)
					assert.NotRegexp(t, "internal error|memory fault", failure)
					if succeeded && next.computes {
						computed.Add(1)
					}
					runtime.Gosched()
				}
			})
		}
		group.Wait()
		assert.Greater(t, computed.Load(), int64(threads))
	})
}
