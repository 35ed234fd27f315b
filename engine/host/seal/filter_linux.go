//go:build amd64 || arm64

package seal

import (
	"encoding/binary"
	"fmt"
	"maps"
	"runtime"
	"slices"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"

	"reprobe/engine/host/proc"
)

// The places in struct seccomp_data, on a little-endian machine.
const (
	numberAt       = 0
	architectureAt = 4
	argumentsAt    = 16
)

// foreignCalls is where the numbers of the x32 interface begin.
const foreignCalls = 0x40000000

var architectures = map[string]uint32{"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64}

type program = []bpf.Instruction

var (
	allow  = program{bpf.RetConstant{Val: unix.SECCOMP_RET_ALLOW}}
	notify = program{bpf.RetConstant{Val: unix.SECCOMP_RET_USER_NOTIF}}
)

func fail(errno unix.Errno) program {
	return program{bpf.RetConstant{Val: unix.SECCOMP_RET_ERRNO | uint32(errno)}}
}

func load(at int) program { return program{bpf.LoadAbsolute{Off: uint32(at), Size: 4}} }

func lowHalf(argument int) program  { return load(argumentsAt + 8*argument) }
func highHalf(argument int) program { return load(argumentsAt + 8*argument + 4) }

// when runs the parts if the loaded value passes the test, and else skips them.
func when(test bpf.JumpTest, value uint32, parts ...program) program {
	body := slices.Concat(parts...)
	return append(program{bpf.JumpIf{Cond: test, Val: value, SkipFalse: uint8(len(body))}}, body...)
}

func is(value uint32, parts ...program) program { return when(bpf.JumpEqual, value, parts...) }

func allowIf(argument int, value uint64) program {
	return slices.Concat(lowHalf(argument), is(uint32(value), highHalf(argument), is(uint32(value>>32), allow)))
}

// Filter picks the calls that can name an address. Reads and writes on a connected
// socket pass untouched, but for sendmsg and recvmsg, whose address a filter cannot see.
func (g gate) Filter(files proc.Files, key uint64) ([]byte, error) {
	const addressArgument, keyArgument = 4, 3
	code := slices.Concat(
		load(architectureAt), when(bpf.JumpNotEqual, architectures[runtime.GOARCH], fail(unix.ENOSYS)),
		load(numberAt), when(bpf.JumpGreaterOrEqual, foreignCalls, fail(unix.ENOSYS)),
		is(unix.SYS_SENDTO, allowIf(addressArgument, 0), notify),
		is(unix.SYS_RECVFROM, allowIf(addressArgument, 0), notify),
		is(unix.SYS_SENDMSG, allowIf(keyArgument, key), notify),
		is(unix.SYS_SENDMMSG, notify), is(unix.SYS_RECVMSG, notify),
		is(unix.SYS_CONNECT, notify), is(unix.SYS_BIND, notify), is(unix.SYS_LISTEN, notify),
		is(unix.SYS_SOCKET, socketKinds()),
		// Its operations pass no filter. Runtimes do without it.
		is(unix.SYS_IO_URING_SETUP, fail(unix.ENOSYS)),
		g.filePicks(files), allow,
	)
	raw, err := bpf.Assemble(code)
	if err != nil {
		return nil, fmt.Errorf("assemble the seal's filter: %w", err)
	}
	return binary.Append(nil, binary.NativeEndian, raw)
}

// socketKinds leaves TCP, UDP, Unix sockets, and netlink for the list of interfaces.
func socketKinds() program {
	const typeBits = 0xf
	protocols := slices.Concat(lowHalf(2), is(0, allow), is(unix.IPPROTO_TCP, allow), is(unix.IPPROTO_UDP, allow), fail(unix.EPROTONOSUPPORT))
	internet := slices.Concat(
		lowHalf(1), program{bpf.ALUOpConstant{Op: bpf.ALUOpAnd, Val: typeBits}},
		is(unix.SOCK_STREAM, protocols), is(unix.SOCK_DGRAM, protocols), fail(unix.EPROTONOSUPPORT),
	)
	return slices.Concat(
		lowHalf(0), is(unix.AF_UNIX, allow), is(unix.AF_NETLINK, allow),
		is(unix.AF_INET, internet), is(unix.AF_INET6, internet), fail(unix.EAFNOSUPPORT),
	)
}

// filePicks are the calls that Landlock leaves open. Under mounts, only the opening of a database is of interest.
func (g gate) filePicks(files proc.Files) (code program) {
	if files.Landlock {
		// Its flags are out of a filter's sight. Programs fall back on openat.
		code = is(unix.SYS_OPENAT2, fail(unix.ENOSYS))
	}
	for _, number := range slices.Sorted(maps.Keys(fileCalls)) {
		switch call := fileCalls[number]; {
		case call.openFlags > 0 && files.Landlock:
			code = append(code, is(number, lowHalf(call.openFlags), when(bpf.JumpBitsSet, writingFlags, notify), allow)...)
		case call.openFlags > 0 && g.registries == nil:
			code = append(code, is(number, lowHalf(call.openFlags), when(bpf.JumpBitsSet, unix.O_RDWR, notify), allow)...)
		case files.Landlock:
			code = append(code, is(number, notify)...)
		}
	}
	return code
}
