package web

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"

	"github.com/labstack/echo/v4"

	"reprobe/engine/check/expect"
	"reprobe/engine/report"
	"reprobe/store"
)

const expectationSchemaPath = "/expectations.schema.json"

// postedFile is what the file page's script sends.
type postedFile struct {
	Text string `json:"text" form:"text"`
	// Base is the version that the text was edited from.
	Base int `json:"from,string" form:"from"`
}

// lineRemark is marked at its line in the editor. Severity is error or warning.
type lineRemark struct {
	Line     int    `json:"line"`
	Severity string `json:"severity"`
	Message  string `json:"message"`
}

func (s *Server) expectationFile(c echo.Context) error {
	p, err := s.expectationPage(c, fileSection)
	if err != nil {
		return err
	}
	return render(c, http.StatusOK, expectationFileView(p))
}

func expectationSchema(c echo.Context) error {
	return c.Blob(http.StatusOK, "application/schema+json", []byte(expect.FileSchema))
}

// parseExpectations gives a *report.InputError for what cannot be saved.
func parseExpectations(name, text string) (*expect.File, error) {
	if len(text) > store.MaxExpectationBytes {
		return nil, &report.InputError{File: name, Err: fmt.Errorf("it is larger than %d MB", store.MaxExpectationBytes>>20)}
	}
	return expect.Parse(name, []byte(text))
}

// expectationLint marks what is wrong with the text, and what in it would decide nothing.
func (s *Server) expectationLint(c echo.Context) error {
	var posted postedFile
	if err := c.Bind(&posted); err != nil {
		return err
	}
	file, err := parseExpectations("expectations.json", posted.Text)
	remarks := []lineRemark{}
	for _, fault := range expect.Faults(err) {
		remarks = append(remarks, lineRemark{max(fault.Line, 1), "error", fault.Err.Error()})
	}
	if len(remarks) > 0 {
		return c.JSON(http.StatusOK, remarks)
	} else if err != nil {
		return err
	}
	state, err := s.store.Expectations(contextOf(c), projectOf(c).ID)
	if err != nil {
		return err
	}
	for _, warning := range file.Contradictions() {
		remarks = append(remarks, lineRemark{warning.Line, "warning", warning.Message})
	}
	for _, d := range file.Declarations {
		if d.Draft {
			remarks = append(remarks, lineRemark{d.Line(), "warning", `it decides nothing until "draft": true is removed`})
		} else if state.Own.Overrides(d) && state.Own.Find(d.Fingerprint()) == nil {
			remarks = append(remarks, lineRemark{d.Line(), "warning", state.Source.Path + " declares the same request, and overrides this"})
		}
	}
	return c.JSON(http.StatusOK, remarks)
}

func (s *Server) expectationSave(c echo.Context) error {
	var posted postedFile
	if err := c.Bind(&posted); err != nil {
		return err
	}
	file, err := parseExpectations("expectations.json", posted.Text)
	if err != nil {
		return echo.NewHTTPError(http.StatusUnprocessableEntity, "Not saved: "+err.Error()+".")
	}
	p, err := s.expectationPage(c, fileSection)
	if err != nil {
		return err
	}
	err = s.store.SaveExpectations(contextOf(c), p.project.ID, userOf(c), posted.Base, file, "")
	if conflict, ok := errors.AsType[*store.ExpectationConflict](err); ok {
		return s.fileConflict(c, conflict, posted.Base, file)
	} else if err != nil {
		return err
	}
	return s.afterSave(c, p, "Saved as a new version.", p.path(fileSection), "")
}

// fileConflict shows what the other changed, and offers a file with both changes.
func (s *Server) fileConflict(c echo.Context, conflict *store.ExpectationConflict, baseNumber int, mine *expect.File) error {
	baseVersion, err := s.store.ExpectationVersion(contextOf(c), projectOf(c).ID, baseNumber)
	if err != nil {
		return err
	}
	base, err := baseVersion.File()
	if err != nil {
		return err
	}
	theirs, err := conflict.Latest.File()
	if err != nil {
		return err
	}
	merged, clashes, err := mine.Merge(base, theirs)
	if err != nil {
		return err
	}
	answer := conflictAnswer{
		Error:   conflict.Error() + " Yours is not saved yet. This is what changed:",
		From:    strconv.Itoa(conflict.Latest.Number),
		Merged:  merged,
		Clashes: clashes,
	}
	return answerConflict(c, answer, base.Text, theirs.Text)
}

// expectationImport gives the posted text with an uploaded file's declarations
// taken in, in place of its own for the same requests. It saves nothing.
func (s *Server) expectationImport(c echo.Context) error {
	upload, header, err := c.Request().FormFile("file")
	if err != nil {
		return echo.NewHTTPError(http.StatusUnprocessableEntity, "Choose a file to import.").WithInternal(err)
	}
	defer upload.Close()
	content, err := io.ReadAll(upload)
	if err != nil {
		return err
	}
	imported, importErr := parseExpectations(header.Filename, string(content))
	current, currentErr := parseExpectations("the text in the editor", c.FormValue("text"))
	if err := cmp.Or(importErr, currentErr); err != nil {
		return echo.NewHTTPError(http.StatusUnprocessableEntity, "Not imported: "+err.Error()+".")
	}
	merged, replaced, err := current.Import(imported)
	if err != nil {
		return err
	}
	message := fmt.Sprintf("Took in %s from %s.", report.Count(len(imported.Declarations), "declaration"), header.Filename)
	if replaced != nil {
		message += " They replace what was here for " + strings.Join(replaced, ", ") + "."
	}
	return c.JSON(http.StatusOK, map[string]string{"text": merged.Text, "message": message + " Nothing applies until you save."})
}
