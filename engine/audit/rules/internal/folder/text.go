package folder

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"reprobe/engine/textfile"
)

// Text reads a file as UTF-8 with "\n" line ends, however an editor saved it.
func (f *Folder) Text(name string) (string, error) {
	content, err := f.Read(name)
	return textfile.Decode(content), err
}

// IsBinary goes by a file's first bytes, as git does, but takes UTF-16 for text.
func (f *Folder) IsBinary(name string) bool {
	head, changed := f.changes[name]
	if !changed {
		file, err := os.Open(filepath.Join(f.root, name))
		if err != nil {
			return false
		}
		defer file.Close()
		head, _ = io.ReadAll(io.LimitReader(file, 8000))
	}
	return bytes.IndexByte(head, 0) >= 0 && !bytes.HasPrefix(head, []byte("\xff\xfe")) && !bytes.HasPrefix(head, []byte("\xfe\xff"))
}

// unreadable drops the absolute path from an error that is about to be shown.
func unreadable(name string, err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	return errors.New(name + " cannot be read: " + err.Error())
}
