package expect

import (
	"fmt"
	"slices"
	"strings"

	"reprobe/engine/check/expect/openapi"
	"reprobe/engine/report"
)

// Document is what an app's OpenAPI documents promise. Its methods may be called on nil.
type Document = openapi.Document

// FindOpenAPI reads the document that the config names, or else those in the
// repo and those that the app serves. fetch may be nil, and answers false for a
// path that the app is not known to serve. known lists the paths of the app's
// GET routes: they point to served documents, and tell which base path is meant.
// The Document is nil when there is none or configured is "false", and each problem names one that could not be read.
func FindOpenAPI(root, appDir, configured string, fetch func(path string) (Answer, bool), known ...string) (doc *Document, problems []string) {
	return openapi.Find(openapi.Search{Root: root, AppDir: appDir, Configured: configured, Known: known, Fetch: fetcher(fetch)})
}

// RereadOpenAPI asks a patched app again for the documents that it generates,
// and keeps those of the repo as they were before the patch.
func RereadOpenAPI(before *Document, fetch func(path string) (Answer, bool)) (doc *Document, problems []string) {
	return before.Reread(fetcher(fetch))
}

func fetcher(fetch func(string) (Answer, bool)) openapi.Fetch {
	return func(path string) (openapi.Served, bool) {
		if fetch == nil {
			return openapi.Served{}, false
		}
		a, ok := fetch(path)
		return openapi.Served{Status: a.Status, Body: a.Body, Truncated: a.Truncated}, ok
	}
}

const openAPISubject = "OpenAPI"

// IsOpenAPICheck tells an answer held against the app's OpenAPI document from a check that an owner declared.
// Reports of schema 1 say so only in the message.
func IsOpenAPICheck(check report.Check) bool {
	return strings.HasPrefix(check.Message, check.Request+": "+openAPISubject+": ")
}

// contract holds each answer against the schema that the document gives for it.
func (j *judgement) contract(doc *Document) {
	described := false
	for _, a := range j.answers {
		path, _ := a.Request.split()
		operation := doc.Match(path, a.routePath())
		if operation == nil || !a.reached() {
			continue
		}
		described = true
		if a.Status >= 500 && !j.set.Declares(a.Request, a.Status) {
			continue // It is reported as a crash.
		}
		promise := operation.Promise(a.Status, a.mediaType())
		if !promise.Documented {
			j.note("%s: status %d is not documented at %s.", a.Request.label(), a.Status, operation.DeclaredAt)
		}
		if promise.Schema == nil && promise.Err == nil && promise.Headers == nil {
			continue
		}
		result := keeps(a, promise)
		if result.state == report.CheckBroken && strings.Contains(result.text, "got null") && promise.WithNulls() != nil {
			promise.Schema = promise.WithNulls()
			if result = keeps(a, promise); result.state == report.CheckHeld {
				j.note("GET %s sends null where the generated document at %s does not say nullable. Those answers are not counted as checked.",
					operation.Path, promise.At)
				continue
			}
		}
		j.record(a, promise.At, "openapi", result.about(openAPISubject))
		if a.succeeded() && promise.Schema != nil && !a.Truncated {
			j.contentChecked[a.routePath()] = true
		}
	}
	if !described && len(doc.Routes()) > 0 {
		j.note("The OpenAPI document describes none of the requests that were answered, so it checked nothing.")
	}
}

func keeps(a *reading, promise openapi.Promise) checkResult {
	for _, name := range promise.Headers {
		if a.Header.Values(name) == nil {
			return broken("the required header %s is absent", name)
		}
	}
	if promise.Err != nil {
		return unchecked("%v", promise.Err)
	}
	if promise.Schema == nil {
		return held("it has the required headers")
	}
	document, failure := a.json()
	// Frameworks document a handler that sends plain text as a JSON string.
	if !a.Truncated && promise.Text && !openapi.IsJSON(a.mediaType()) {
		document, failure = string(a.Body), nil
	}
	if failure != nil {
		return *failure
	}
	return holdAgainst(promise.Schema, document)
}

func (j *judgement) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(j.notes, note) {
		j.notes = append(j.notes, note)
	}
}
