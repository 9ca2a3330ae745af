//go:build !windows

package sqlite

import "syscall"

func freeBytes(folder string) (int64, error) {
	var disk syscall.Statfs_t
	err := syscall.Statfs(folder, &disk)
	return int64(disk.Bavail) * int64(disk.Bsize), err //nolint:gosec,unconvert // The types differ between systems.
}
