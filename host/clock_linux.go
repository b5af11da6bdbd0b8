package host

import "golang.org/x/sys/unix"

const suspendableClock = unix.CLOCK_BOOTTIME
