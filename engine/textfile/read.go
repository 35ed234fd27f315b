package textfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"reprobe/engine/report"
)

const maxFileSize = 32 << 20

// Read decodes the regular file at a slash path under root, and follows no link
// out of root. Its error is a *report.InputError, which wraps fs.ErrNotExist
// only when nothing of that name is there.
func Read(root, name string) (string, error) {
	data, err := ReadBytes(root, name)
	return Decode(data), err
}

// ReadBytes is Read without the decoding.
func ReadBytes(root, name string) ([]byte, error) {
	data, err := readWithin(root, filepath.FromSlash(name))
	if err != nil {
		var pathErr *fs.PathError
		if errors.As(err, &pathErr) {
			err = pathErr.Err
		}
		return nil, &report.InputError{File: name, Err: err}
	}
	return data, nil
}

func readWithin(root, name string) ([]byte, error) {
	if _, err := os.Lstat(filepath.Join(root, name)); errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil, fs.ErrNotExist
	}
	folder, err := os.OpenRoot(root)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	// Without O_NONBLOCK, opening a named pipe waits for ever.
	file, err := folder.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errors.New("it is a link to a file that is not there")
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return nil, errors.New("it is not a regular file")
	}
	data, err := io.ReadAll(io.LimitReader(file, maxFileSize+1))
	if len(data) > maxFileSize {
		return nil, fmt.Errorf("it is larger than %d MB", maxFileSize>>20)
	}
	return data, err
}

// ReadFirst reads the first of these files that is there. name is empty when none is.
func ReadFirst(root string, names ...string) (name, text string, err error) {
	for _, name := range names {
		if text, err := Read(root, name); !errors.Is(err, fs.ErrNotExist) {
			return name, text, err
		}
	}
	return "", "", nil
}
