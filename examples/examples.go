// Package examples embeds the sample apps that the demo runs. Most are broken on purpose.
package examples

import (
	"embed"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

//go:embed */*.js */*.json */*.py */*.txt
var files embed.FS

// Example is one sample app. Name is also its folder.
type Example struct {
	Name        string
	Title       string
	Description string
}

// List gives the examples that are plain folders, the slowest to run last. The shop is a Repository.
func List() []Example {
	return []Example{
		{"orders", "Orders API", "An Express API with one crash, which gets a verified fix."},
		{"tax", "Tax API", "Answers 200 with the wrong total, which only a declared answer shows."},
		{"cannot-run", "Payments API", "Dies at boot for want of a file."},
		{"library", "Library API", "A Flask app in which nothing crashes."},
		{"six-crashes", "Events API", "An Express API with six different crashes."},
	}
}

// Unpack writes each example to dir/Name. Files that are there already are left as they are.
func Unpack(dir string) error {
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		target := filepath.Join(dir, name)
		if entry.IsDir() {
			return os.MkdirAll(target, 0o755)
		}
		if _, err := os.Stat(target); !os.IsNotExist(err) {
			return err
		}
		content, err := files.ReadFile(name)
		if err != nil {
			return err
		}
		return os.WriteFile(target, content, 0o644)
	})
	if err != nil {
		return fmt.Errorf("unpack the examples: %w", err)
	}
	return nil
}
