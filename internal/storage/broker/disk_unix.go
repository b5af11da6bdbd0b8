//go:build linux || darwin || freebsd

package broker

import "golang.org/x/sys/unix"

func diskSpace(dir string) (free, size int64, err error) {
	var disk unix.Statfs_t
	err = unix.Statfs(dir, &disk)
	block := int64(disk.Bsize) //nolint:unconvert // Its type differs by platform.
	return int64(disk.Bavail) * block, int64(disk.Blocks) * block, err
}
