// Package stack starts goroutines whose stacks are already grown.
//
// Go doubles a stack by copying it frame by frame, which is slow deep inside a
// JSON encoder and nearly free at the start. A goroutine that lives for one
// call would pay for that two or three times.
package stack

// Go runs work in a new goroutine that has 16 KiB of stack.
func Go(work func()) {
	go func() {
		grow(0)
		work()
	}()
}

//go:noinline
func grow(index int) byte {
	var frame [10 << 10]byte
	return frame[index]
}
