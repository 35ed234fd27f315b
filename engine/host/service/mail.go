package service

import (
	"html"
	"io"
	"regexp"
	"strings"

	_ "github.com/emersion/go-message/charset" // Mail may come in any character set.
	"github.com/emersion/go-message/mail"
)

// Message is one mail that the app sent.
type Message struct {
	// To holds every recipient, blind copies too.
	To      []string
	Subject string
	// Text is all its text parts, decoded. An HTML part keeps its tags, and loses its entities.
	Text string
}

// readMail keeps what it can read of a mail that is malformed.
func readMail(raw io.Reader) (m Message) {
	reader, _ := mail.CreateReader(raw)
	if reader == nil {
		return m
	}
	m.Subject, _ = reader.Header.Subject()
	var texts []string
	for part, _ := reader.NextPart(); part != nil; part, _ = reader.NextPart() {
		kind := strings.ToLower(part.Header.Get("Content-Type"))
		if kind != "" && !strings.HasPrefix(kind, "text/") || strings.HasPrefix(part.Header.Get("Content-Disposition"), "attachment") {
			continue
		}
		body, _ := io.ReadAll(io.LimitReader(part.Body, 1<<20))
		text := strings.ReplaceAll(string(body), "\r\n", "\n")
		if strings.HasPrefix(kind, "text/html") {
			text = entity.ReplaceAllStringFunc(text, html.UnescapeString)
		}
		texts = append(texts, strings.TrimSpace(text))
	}
	m.Text = strings.Join(texts, "\n\n")
	return m
}

// entity needs its semicolon, or a link's &reg=1 and &copy=2 would be taken for one.
var entity = regexp.MustCompile(`&#?\w+;`)
