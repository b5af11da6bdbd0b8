//go:build linux || darwin

package host

import "golang.org/x/sys/unix"

// uptimeMS counts time spent suspended, which Go's own monotonic clock does not
// here. A laptop that wakes must not start an effect whose run has long ended.
func uptimeMS() int64 {
	var now unix.Timespec
	if err := unix.ClockGettime(suspendableClock, &now); err != nil {
		panic(err) // Every kernel that Go supports has this clock.
	}
	return now.Nano() / 1e6
}
