// Package stack gives the main goroutine, in one step, all the stack that a hook's run needs.
//
// The runtime doubles a stack that is full, and reads the table entry of every function on it to do so. Those pages of the
// program are not in memory yet, so the steps cost a tenth of a short run. This package imports nothing, so it is set up
// first, while the stack is still almost empty.
package stack

func init() { reserve(-1) }

// reserve has a large frame, which it does not write to unless at is within it.
//
//go:noinline
func reserve(at int) byte {
	if at < 0 {
		return 0
	}
	var frame [100 << 10]byte
	frame[at/2] = 1
	return frame[at]
}
