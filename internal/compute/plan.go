package compute

import (
	"slices"

	"github.com/rnnshim/rnnshim/internal/compute/sched"
)

// Work is the operations of a call, as far as a back end must know them in advance.
type Work struct {
	// Layers has the shapes given to Forward or Backward: that of the first
	// layer and that of the others. A zero Shape stands for none.
	Layers [2]Shape
	// Chain, unless it is 0, is the number of layers that go to Forward with no other operation between
	// them. Layer i's X is layer i-1's Y. Its Y is the same rows as layer i-2's, or overlaps no earlier X or Y.
	Chain    int
	Backward bool // the layers go to Backward, or the attention to AttendBackward
	MatMul   bool // the call uses MatMul
	Dropout  bool // the call uses Dropout
	Math     Math
	Halves   Halves

	// Schedule is the one that the call's layers and grids have, if it has any.
	Schedule *sched.Schedule
	// Attention is the shape of the call's one attention operation, if it has one. A step
	// of decoding may pass another, with the same type, heads and sizes, and no more rows, keys or windows.
	Attention *AttentionShape
	// Products is what the call gives to MatMulBatch, if anything. Such a call uses no MatMul.
	Products *Products
}

// Plan is some work with a back end's way of doing it. It never changes, and nor does
// what it points to, so it serves any number of calls on the handle that made it.
type Plan struct {
	Work
	Threads int // the most CPU threads to use
	Choices Choices
}

// Choices is a back end's own part of a plan, such as its kernels, its division among
// threads and the layout of its scratch. Only the back end that made it looks inside.
type Choices interface{ IsChoices() }

// A handle keeps a few plans: enough for the three training calls of several networks.
// A plan's tables grow with its batch, so their entries are bounded too.
const (
	maxPlans       = 16
	maxPlanEntries = 1 << 20
)

// Cacheable is an operation's plan, which has a [Plan] inside.
type Cacheable interface {
	// Entries gives about how many words the plan's tables take.
	Entries() int
}

// planCache has the most recently used plan first.
type planCache struct {
	threads int // that all were made for
	plans   []Cacheable
}

// FindPlan gives the handle's plan of type P that matches, or nil. A plan is found by the
// values that it was made from, never by a descriptor's ID or a buffer's address.
func FindPlan[P any, Pointer interface {
	*P
	Cacheable
}](s *Session, matches func(Pointer) bool) Pointer {
	cache := &s.handle.cache
	if cache.threads != s.threads {
		return nil
	}
	for i, cached := range cache.plans {
		if plan, ok := cached.(Pointer); ok && matches(plan) {
			if i > 0 {
				copy(cache.plans[1:], cache.plans[:i])
				cache.plans[0] = cached
			}
			return plan
		}
	}
	return nil
}

// Keep adds a plan to the handle's, in place of those that have been unused the longest.
func (s *Session) Keep(plan Cacheable) {
	cache := &s.handle.cache
	if cache.threads != s.threads {
		*cache = planCache{threads: s.threads}
	}
	cache.plans = slices.Insert(cache.plans, 0, plan)
	kept := 1
	for entries := plan.Entries(); kept < min(len(cache.plans), maxPlans); kept++ {
		if entries += cache.plans[kept].Entries(); entries > maxPlanEntries {
			break
		}
	}
	cache.plans = slices.Delete(cache.plans, kept, len(cache.plans))
}
