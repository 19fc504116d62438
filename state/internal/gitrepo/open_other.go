//go:build !unix

package gitrepo

import "os"

const openFlags = os.O_RDONLY

// isOwn takes every file for this user's: on Windows, each user has a temporary directory of their own.
func isOwn(os.FileInfo) bool { return true }
