package seal

import (
	"maps"

	"golang.org/x/sys/unix"
)

// withOlderCalls adds those that newer architectures do without.
func withOlderCalls(calls map[uint32]fileCall) map[uint32]fileCall {
	twoPaths := []fileArgument{{none, 0}, {none, 1}}
	maps.Copy(calls, map[uint32]fileCall{
		unix.SYS_OPEN:      {files: byPath, follows: true, openFlags: 1},
		unix.SYS_CREAT:     {files: byPath, follows: true},
		unix.SYS_UNLINK:    {files: byPath},
		unix.SYS_MKDIR:     {files: byPath},
		unix.SYS_RMDIR:     {files: byPath},
		unix.SYS_LINK:      {files: twoPaths},
		unix.SYS_RENAME:    {files: twoPaths},
		unix.SYS_RENAMEAT:  {files: byTwo},
		unix.SYS_CHMOD:     {files: byPath, metadata: true, follows: true},
		unix.SYS_CHOWN:     {files: byPath, metadata: true, follows: true},
		unix.SYS_LCHOWN:    {files: byPath, metadata: true},
		unix.SYS_UTIME:     {files: byPath, metadata: true, follows: true},
		unix.SYS_UTIMES:    {files: byPath, metadata: true, follows: true},
		unix.SYS_FUTIMESAT: {files: byBoth, metadata: true, follows: true},
	})
	return calls
}
