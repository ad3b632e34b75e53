//go:build !amd64 && !arm64

package kernels

func vectorSets() []*Set { return nil }

// The plain kernels run in whatever mode they find.
const kernelMode FloatMode = 0

func swapFloatMode(mode FloatMode) FloatMode { return mode }

func pause() {}

func fetch(_, _ uintptr) {}

func fetchToWrite(_, _ uintptr) {}
