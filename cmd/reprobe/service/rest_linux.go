package service

import (
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// releaseProgramPages lets the kernel reclaim the binary's code and tables, most
// of which are the engine's. It reads back from the file what is used again.
func releaseProgramPages() {
	program, err := os.Executable()
	if err != nil {
		return
	}
	// The pages of a binary that was just built cannot be reclaimed until they are on disk.
	if file, err := os.Open(program); err == nil {
		_, _ = file.Sync(), file.Close()
	}
	mappings, _ := os.ReadFile("/proc/self/maps")
	for mapping := range strings.Lines(string(mappings)) {
		var from, to uintptr
		var access string
		_, err := fmt.Sscanf(mapping, "%x-%x %s", &from, &to, &access)
		if err == nil && !strings.Contains(access, "w") && strings.HasSuffix(mapping, " "+program+"\n") {
			_, _, _ = unix.Syscall(unix.SYS_MADVISE, from, to-from, unix.MADV_PAGEOUT) // It is only advice.
		}
	}
}
