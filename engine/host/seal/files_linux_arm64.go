package seal

import "golang.org/x/sys/unix"

// withOlderCalls adds those that newer architectures do without.
func withOlderCalls(calls map[uint32]fileCall) map[uint32]fileCall {
	calls[unix.SYS_RENAMEAT] = fileCall{files: byTwo}
	return calls
}
