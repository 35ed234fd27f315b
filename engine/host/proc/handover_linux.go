package proc

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"os"

	"golang.org/x/sys/unix"
)

// handOver gives the socket from which a keeper reads the supervisor's filter.
// The supervisor starts work when the filter's listener comes back through it.
func handOver(s Supervisor, files Files) (*os.File, error) {
	key := rand.Uint64()
	filter, err := s.Filter(files, key)
	if err != nil {
		return nil, err
	}
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, fmt.Errorf("make a socket for the keeper: %w", err)
	}
	ours, theirs := pair[0], os.NewFile(uintptr(pair[1]), "handover")
	if _, err := unix.Write(ours, append(binary.NativeEndian.AppendUint64(nil, key), filter...)); err != nil {
		unix.Close(ours)
		theirs.Close()
		return nil, fmt.Errorf("send the keeper its filter: %w", err)
	}
	go func() {
		// Without a listener the keeper has failed and said why, or its filter fails every call that it picks.
		listener := receiveFile(ours)
		unix.Close(ours)
		if listener != nil {
			s.Supervise(files, listener)
		}
	}()
	return theirs, nil
}

func receiveFile(socket int) *os.File {
	control := make([]byte, unix.CmsgSpace(4))
	_, size, _, _, err := unix.Recvmsg(socket, make([]byte, 1), control, unix.MSG_CMSG_CLOEXEC)
	if err == unix.EINTR {
		return receiveFile(socket)
	}
	messages, _ := unix.ParseSocketControlMessage(control[:max(size, 0)])
	if err != nil || len(messages) == 0 {
		return nil
	}
	fds, err := unix.ParseUnixRights(&messages[0])
	if err != nil || len(fds) == 0 {
		return nil
	}
	return os.NewFile(uintptr(fds[0]), "seccomp")
}
