//go:build unix

package gitrepo

import (
	"os"
	"syscall"
)

// openFlags make it harmless if a file has just been replaced by a symlink or a FIFO.
const openFlags = os.O_RDONLY | syscall.O_NOFOLLOW | syscall.O_NONBLOCK

// isOwn reports whether a file belongs to this user.
func isOwn(info os.FileInfo) bool { return int(info.Sys().(*syscall.Stat_t).Uid) == os.Geteuid() }
