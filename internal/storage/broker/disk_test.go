package broker

import "testing"

func TestOnlyStartedRunsMayUseTheDisksReserve(t *testing.T) {
	const mib = 1 << 20
	for _, disk := range []struct{ used, free, size, room int64 }{
		{0, 10_000, 10_000, 9744},
		{0, 32, 32, 16},
		{9000, 256, 10_000, 128},
		{100, 200, 10_000, 10},
		{0, 200, 10_000, 0},
		{9000, 128, 10_000, 0},
	} {
		if got := diskRoom(disk.used*mib, disk.free*mib, disk.size*mib); got != disk.room*mib {
			t.Errorf("%+v MiB: got %d bytes", disk, got)
		}
	}
}
