package service

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
	"syscall"
	"time"
)

// Files digests the data that an app keeps in its copy.
type Files struct {
	root string
	// known holds what was last read of each file.
	known map[string]fileState
	// given are the stamps of the files as they were after set-up.
	given map[string]stamp
}

type stamp struct{ size, modified int64 }

type fileState struct {
	stamp, logStamp stamp
	digests         tables
}

const (
	largestFile = 256 << 20
	// settleTime is longer than a tick of the clock that stamps files: within one, a second write may leave no trace.
	settleTime = 20 * time.Millisecond
)

var (
	notData = regexp.MustCompile(
		`(?i)^(\..*cache.*|\.(git|next|nuxt|turbo|venv|svelte-kit)|node_modules|__pycache__|venv|logs?|caches?|te?mp|dist|build|coverage)$|` +
			`\.(log(\..*)?|pyc|pid|lock|tmp|sock|tsbuildinfo)$|-(wal|shm|journal)$`,
	)
	sqliteName = regexp.MustCompile(`(?i)\.(db3?|sqlite3?|s3db|sl3)$`)
)

// WatchFiles takes the files under root as they stand to be unchanged.
func WatchFiles(root string) *Files {
	f := &Files{root: root, known: map[string]fileState{}}
	f.Rebase()
	return f
}

// Rebase takes the files as they stand to be unchanged, as they are before a boot.
func (f *Files) Rebase() {
	f.given = map[string]stamp{}
	f.each(func(root *os.Root, name string) { f.given[name] = stampOf(root, name) })
}

func (f *Files) each(visit func(root *os.Root, name string)) {
	root, err := os.OpenRoot(f.root)
	if err != nil {
		return
	}
	defer root.Close()
	// The app may remove a file at any time, so errors are passed over.
	_ = fs.WalkDir(os.DirFS(f.root), ".", func(name string, entry fs.DirEntry, _ error) error {
		switch {
		case entry == nil:
		case notData.MatchString(path.Base(name)) && entry.IsDir():
			return fs.SkipDir
		case !notData.MatchString(path.Base(name)) && entry.Type().IsRegular():
			visit(root, name)
		}
		return nil
	})
}

func stampOf(root *os.Root, name string) stamp {
	info, err := root.Lstat(name)
	if err != nil {
		return stamp{}
	}
	return stamp{info.Size(), info.ModTime().UnixNano()}
}

// Data gives a digest of each table of a SQLite file, keyed like "sqlite:orders", and of
// each other file that has been written, keyed like "file:data/db.json".
func (f *Files) Data() map[string]string {
	all := tables{}
	f.each(func(root *os.Root, name string) {
		now := fileState{stamp: stampOf(root, name)}
		_, wasRead := f.known[name]
		if now.stamp == f.given[name] && !sqliteName.MatchString(name) && !wasRead {
			return
		}
		now.logStamp = stampOf(root, name+"-wal")
		if known := f.known[name]; known.stamp == now.stamp && known.logStamp == now.logStamp {
			now = known
		} else {
			now.digests = digestFile(root, name, now.stamp)
			f.known[name] = now
			if time.Since(time.Unix(0, max(now.stamp.modified, now.logStamp.modified))) < settleTime {
				f.known[name] = fileState{}
			}
		}
		for key, d := range now.digests {
			if strings.HasPrefix(key, "sqlite:") || now.stamp != f.given[name] {
				all[key] = digest{all[key].rows + d.rows, all[key].sum + d.sum}
			}
		}
	})
	data := map[string]string{}
	for key, d := range all {
		data[key] = d.String()
	}
	return data
}

func digestFile(root *os.Root, name string, s stamp) tables {
	content, digests := readData(root, name), tables{}
	if found, err := sqliteTables(content, readData(root, name+"-wal")); err == nil {
		for table, d := range found {
			digests["sqlite:"+table] = d
		}
	} else if s.size > largestFile {
		digests.add("file:"+name, 1, time.Unix(0, s.modified).String())
	} else if len(content) > 0 || !sqliteName.MatchString(name) {
		digests.add("file:"+name, countRecords(content), string(content))
	}
	return digests
}

// readData neither leaves the copy, nor waits on a pipe that has taken a file's place.
func readData(root *os.Root, name string) []byte {
	file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil
	}
	defer file.Close()
	var content bytes.Buffer
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() && info.Size() <= largestFile {
		_, _ = content.ReadFrom(file) // What was read is digested.
	}
	return content.Bytes()
}

// countRecords counts the items of a JSON list, or of the lists in a JSON object. Any other file is one record.
func countRecords(content []byte) (count int64) {
	var list []json.RawMessage
	if json.Unmarshal(content, &list) == nil {
		return int64(len(list))
	}
	var object map[string]json.RawMessage
	if json.Unmarshal(content, &object) != nil {
		return 1
	}
	for _, member := range object {
		if json.Unmarshal(member, &list) == nil {
			count += int64(len(list))
		} else {
			count++
		}
	}
	return count
}
