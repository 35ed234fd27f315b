package web

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"regexp"
	"time"

	"github.com/labstack/echo/v4"
)

// sheet is a CSV file for spreadsheets.
type sheet struct{ rows [][]string }

// csvDate is a cell that holds a day, with no time.
type csvDate time.Time

// notText is what a spreadsheet would take for a formula, a number, a date or a truth value.
var notText = regexp.MustCompile(`^[\s\p{Z}]*[=+\-@＝＋－＠]|^[\t\r\n]|^[\s.]*\d[\d\s.,:/eE%+-]*$|^(?i:true|false)$`)

func newSheet(headings ...string) *sheet { return &sheet{rows: [][]string{headings}} }

// add takes a string as users' text, and marks it as text where need be.
func (s *sheet) add(cells ...any) {
	row := make([]string, len(cells))
	for i, cell := range cells {
		switch value := cell.(type) {
		case string:
			if row[i] = value; notText.MatchString(value) {
				row[i] = "'" + value
			}
		case time.Time:
			row[i] = value.UTC().Format(time.RFC3339)
		case csvDate:
			row[i] = time.Time(value).UTC().Format(time.DateOnly)
		default:
			row[i] = fmt.Sprint(value)
		}
	}
	s.rows = append(s.rows, row)
}

func (s *sheet) send(c echo.Context, name string) error {
	// Without a byte order mark, Excel does not read the file as UTF-8.
	file := bytes.NewBufferString("\uFEFF")
	if err := csv.NewWriter(file).WriteAll(s.rows); err != nil {
		return err
	}
	return sendFile(c, name, "text/csv; charset=utf-8", file.Bytes())
}
