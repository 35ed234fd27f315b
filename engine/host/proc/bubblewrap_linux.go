package proc

import (
	"os"
	"os/exec"
)

// findBubblewrap tries the program out, since containers and some distributions
// have it and forbid the namespaces that it needs.
func findBubblewrap() string {
	program, err := exec.LookPath("bwrap")
	if err != nil || !bubblewrapWorks(program, false) {
		return ""
	}
	return program
}

func bubblewrapWorks(program string, overlay bool) bool {
	arguments := append(bubblewrapArguments(program, view{"/": readAccess}, overlay, "/"), "/bin/sh", "-c", ":")
	return exec.Command(program, arguments[1:]...).Run() == nil
}

// bubblewrapArguments shares the network and the process ids with the machine:
// Reprobe must reach the app, and know its processes by the ids that they report.
// On a read-only machine /tmp is a throwaway one: empty, or with overlay a layer over the real one.
func bubblewrapArguments(program string, v view, overlay bool, dir string) []string {
	arguments := []string{program, "--cap-drop", "ALL"}
	add := func(more ...string) { arguments = append(arguments, more...) }
	if os.Geteuid() == 0 {
		// Installers that run as root give unpacked files to the archive's owner.
		add("--cap-add", "CAP_CHOWN", "--cap-add", "CAP_DAC_OVERRIDE", "--cap-add", "CAP_FOWNER")
	}
	var emptied []string
	for _, path := range v.paths() {
		switch {
		case v[path] == writeAccess:
			add("--bind", path, path)
		case v[path] == readAccess:
			add("--ro-bind", path, path)
		case isFolder(path):
			add("--tmpfs", path)
			emptied = append(emptied, path)
		default:
			add("--ro-bind", os.DevNull, path)
		}
		if path == "/" {
			add("--dev", "/dev")
			if v[path] != writeAccess && overlay {
				add("--overlay-src", "/tmp", "--tmp-overlay", "/tmp")
			} else if v[path] != writeAccess {
				add("--tmpfs", "/tmp")
			}
		}
	}
	// Only now, as what is reachable inside a hidden folder needed mount points there.
	for _, path := range emptied {
		add("--remount-ro", path)
	}
	if dir != "" {
		add("--chdir", dir)
	}
	return append(arguments, "--")
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
