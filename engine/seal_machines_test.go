//go:build linux

package engine_test

import (
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"reprobe/engine/host/proc"
)

// TestTheSealHolds runs itself again for each kind of machine, with an empty home.
func TestTheSealHolds(t *testing.T) {
	if machine := os.Getenv("SEAL_TEST_MACHINE"); machine != "" {
		actAs(t, machine)
		return
	}
	needSeal(t)
	t.Parallel()
	for _, machine := range []string{"as it is", "in a container", "as a user", "as a user with Landlock", "without seccomp"} {
		t.Run(machine, func(t *testing.T) {
			t.Parallel()
			home, err := os.MkdirTemp("/tmp", "home")
			require.NoError(t, err)
			defer os.RemoveAll(home)
			// By this name, since another user may not be let into the folder that holds it.
			again := exec.CommandContext(t.Context(), "/proc/self/exe", "-test.run=^TestTheSealHolds$", "-test.v")
			again.Dir, again.Env = "/", append(os.Environ(), "SEAL_TEST_MACHINE="+machine, "HOME="+home, "XDG_CACHE_HOME=")
			if strings.HasPrefix(machine, "as a user") && os.Geteuid() == 0 {
				const nobody = 65534
				require.NoError(t, os.Chown(home, nobody, nobody))
				again.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
			}
			output, err := again.CombinedOutput()
			require.NoError(t, err, "%s", output)
			if strings.Contains(string(output), "--- SKIP") {
				t.Skipf("%s", output)
			}
		})
	}
}

func actAs(t *testing.T, machine string) {
	switch machine {
	case "in a container":
		refuseCalls(t, unix.SYS_UNSHARE, unix.SYS_SETNS, unix.SYS_MOUNT, unix.SYS_PIDFD_GETFD, unix.SYS_IO_URING_SETUP,
			unix.SYS_PROCESS_VM_READV, unix.SYS_PROCESS_VM_WRITEV, unix.SYS_PTRACE)
		require.NotEqual(t, "bubblewrap", proc.SandboxAvailable())
	case "as a user with Landlock":
		t.Setenv("REPROBE_SANDBOX", "landlock")
	case "without seccomp":
		refuseCalls(t, unix.SYS_SECCOMP)
		needSeal(t)
		a := bootApp(t, obedientApp, "")
		assert.False(t, a.Sealed())
		assert.Contains(t, a.Unsealed(), "cannot install a seccomp filter")
		return
	}
	needSeal(t)
	for _, program := range []string{"node", "python3", "curl"} {
		if _, err := exec.LookPath(program); err != nil {
			t.Skip("this user has no " + program)
		}
	}
	checkSeal(t)
	if proc.SandboxAvailable() == "landlock" {
		for _, network := range []string{"sealed", "open"} {
			_, err := prepareApp(t, obedientApp, "install: npm cache verify\nnetwork: "+network)
			assert.NoError(t, err, "npm must be able to make its cache")
		}
	}
}

// refuseCalls puts this process under a filter like Docker's default, which also refuses new namespaces.
func refuseCalls(t *testing.T, numbers ...uint32) {
	const numberAt, firstArgumentAt = 0, 16
	load := func(at uint32) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: at}
	}
	unless := func(test uint16, value uint32, skip uint8) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_JMP | test, K: value, Jf: skip}
	}
	fail := func(errno unix.Errno) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ERRNO | uint32(errno)}
	}
	code := []unix.SockFilter{load(numberAt), unless(unix.BPF_JEQ, unix.SYS_CLONE3, 1), fail(unix.ENOSYS)}
	for _, number := range numbers {
		code = append(code, unless(unix.BPF_JEQ, number, 1), fail(unix.EPERM))
	}
	code = append(
		code,
		unless(
			unix.BPF_JEQ,
			unix.SYS_CLONE,
			3,
		),
		load(firstArgumentAt),
		unless(unix.BPF_JSET, unix.CLONE_NEWUSER|unix.CLONE_NEWNS, 1),
		fail(unix.EPERM),
		unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ALLOW},
	)
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	require.NoError(t, unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
	program := unix.SockFprog{Len: uint16(len(code)), Filter: &code[0]}
	_, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_TSYNC, uintptr(unsafe.Pointer(&program)))
	require.Zero(t, errno)
}
