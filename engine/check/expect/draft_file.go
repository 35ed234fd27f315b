package expect

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"reprobe/engine/report"
)

// WriteDrafts writes an expectations file of drafts, each marked as one.
func WriteDrafts(w io.Writer, drafts []Draft) error {
	file, _, err := (&File{}).addDrafts(drafts)
	if err == nil {
		_, err = io.WriteString(w, file.Text)
	}
	return err
}

// addDrafts gives the file with a marked draft for each route that it does not
// yet mention, and how many those were.
func (f *File) addDrafts(drafts []Draft) (*File, int, error) {
	var added []piece
	for _, draft := range drafts {
		parsed, err := Parse("", []byte(draft.Declaration))
		if err != nil {
			return nil, 0, fmt.Errorf("the draft for %s is not valid: %s", draft.Route, err.Error())
		}
		drafted := parsed.Declarations[0]
		mentions := func(d *Declaration) bool {
			if drafted.flow != "" || d.requests == nil {
				return d.SameFlow(drafted)
			}
			// An earlier draft of the route may have had another id.
			return d.onRouteOf(draft.Answer) || d.Draft && d.requests[0].Route == draft.Answer.answer().routePath()
		}
		if !slices.ContainsFunc(f.Declarations, mentions) {
			added = append(added, pieceOf(objectNode("", append([]*node{trueNode("draft")}, drafted.node.Items...)...)))
		}
	}
	extended, err := f.edit(nil, added)
	return extended, len(added), err
}

// DraftFile is a file that drafts are to be saved in.
type DraftFile struct {
	Path   string
	source Source
}

// OpenDraftFile takes a file, or a folder for an expectations.json. It refuses
// at once, before any app is booted, a file that it could not add to.
func OpenDraftFile(path string) (*DraftFile, error) {
	if info, err := os.Stat(
		path,
	); err == nil && info.IsDir() || strings.HasSuffix(path, "/") ||
		err != nil && !strings.Contains(filepath.Base(path)[1:], ".") {
		path = filepath.Join(path, "expectations.json")
	}
	file := &DraftFile{Path: path}
	_, err := file.read()
	return file, err
}

func (d *DraftFile) read() (*File, error) {
	content, err := os.ReadFile(d.Path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, &report.InputError{Err: err}
	}
	d.source = Source{d.Path, content}
	return Parse(d.Path, content)
}

// Save adds the drafts after what the file holds now, and says how many were new to it.
func (d *DraftFile) Save(drafts []Draft) (int, error) {
	file, err := d.read()
	if err != nil {
		return 0, err
	}
	file, added, err := file.addDrafts(drafts)
	if err != nil || added == 0 {
		return 0, err
	}
	if err := replaceFile(d.Path, d.source.savedAlike(file.Text)); err != nil {
		return 0, &report.InputError{Err: err}
	}
	return added, nil
}

// replaceFile leaves either the old content or the new, whenever it is stopped.
func replaceFile(path string, content []byte) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	mode := fs.FileMode(0o644)
	if info, err := os.Stat(path); err == nil {
		mode = info.Mode().Perm()
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	temporary, err := os.CreateTemp(filepath.Dir(path), ".drafts-*")
	if err != nil {
		return err
	}
	defer os.Remove(temporary.Name())
	_, err = temporary.Write(content)
	if err := errors.Join(err, temporary.Chmod(mode), temporary.Close()); err != nil {
		return err
	}
	return os.Rename(temporary.Name(), path)
}
