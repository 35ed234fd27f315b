// Package textfile reads the files that people type: in any common encoding,
// as JSON or YAML with the line of every value, and with errors that name it.
package textfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"reprobe/engine/report"
)

const maxFileSize = 32 << 20

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// Decode gives UTF-8 with "\n" line ends and no byte-order mark. It takes
// UTF-8, UTF-16 and UTF-32, and reads anything else as Windows-1252.
func Decode(data []byte) string {
	if found := encodingOf(data); found != nil {
		if decoded, err := found.NewDecoder().Bytes(data); err == nil {
			data = decoded
		}
	}
	return lineEnds.Replace(strings.TrimLeft(strings.ToValidUTF8(string(data), "\ufffd"), "\ufeff"))
}

// encodingOf gives nil for UTF-8.
func encodingOf(data []byte) encoding.Encoding {
	starts := func(mark string) bool { return bytes.HasPrefix(data, []byte(mark)) }
	switch {
	case starts("\xff\xfe\x00\x00"):
		return utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)
	case starts("\x00\x00\xfe\xff"):
		return utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)
	case starts("\xff\xfe"), len(data) > 1 && data[0] != 0 && data[1] == 0:
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case starts("\xfe\xff"), len(data) > 1 && data[0] == 0 && data[1] != 0:
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	case starts("\xef\xbb\xbf"), utf8.Valid(data):
		return nil
	default:
		return charmap.Windows1252
	}
}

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
