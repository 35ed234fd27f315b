package stack

import (
	"strings"

	"reprobe/engine/host/witness"
	"reprobe/engine/prose"
)

const headlineRunes = 400

// Headline is an error's title on one short line.
func Headline(e witness.Error) string {
	if e.Message == "" && e.Cause != nil {
		e.Message = e.Cause.Message
	}
	// What follows these is a list of paths, a query or a link, not the error.
	for _, appendix := range []string{"\nRequire stack:", "\n[SQL:", "\n(Background on this error", "\n    at ", "\n\n  File "} {
		e.Message, _, _ = strings.Cut(e.Message, appendix)
	}
	// Prisma quotes the calling code first.
	if message := strings.TrimSpace(e.Message); strings.HasPrefix(e.Type, "PrismaClient") {
		e.Message = message[strings.LastIndex(message, "\n")+1:]
	}
	return Shorten(e.Title())
}

// Shorten puts what an app printed on one line of bounded length, without its
// colours. It cuts the middle, since the reason often follows a long query.
func Shorten(text string) string {
	return prose.CutMiddle(prose.Line(prose.Plain(text), len(text)), headlineRunes)
}
