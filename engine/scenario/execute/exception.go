package execute

import (
	"bytes"
	"html"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/host/witness"
)

var (
	// mistakes are raised by the language for code that is wrong, whatever it was given.
	mistakes = strings.Fields(`TypeError ReferenceError AttributeError KeyError IndexError NameError UnboundLocalError ZeroDivisionError
		ImportError ModuleNotFoundError StopIteration`)
	// failedLookUps are the mistakes by which an app may well learn that a valid request names nothing.
	failedLookUps = strings.Fields(`KeyError IndexError StopIteration`)
	// badValues are raised for a value that is wrong, which may be the request's.
	badValues = strings.Fields(`ValueError RangeError SyntaxError URIError OverflowError JSONDecodeError InvalidOperation UnicodeDecodeError`)
	// aboutValue marks the TypeErrors that are of that second kind, or are the network's.
	aboutValue = regexp.MustCompile(`ERR_INVALID_URL|Invalid URL|Failed to parse URL|fetch failed|ERR_INVALID_ARG_VALUE|ERR_INVALID_CHAR`)
	// brokenCode is a library's word for a mistake in a query, a template or an answer.
	brokenCode = regexp.MustCompile(`(?i)no such (column|function)|has no column named|unknown column|column \S+ does not exist|ambiguous column|` +
		`syntax error|SQL syntax|Incorrect number of bindings|Too (few|many) parameter values|` +
		`^(Template\w+|UndefinedError|NoReverseMatch|BuildError|FieldError|ResponseValidationError)\b|` +
		`Failed to lookup view|ERR_HTTP_HEADERS_SENT|ERR_HTTP_INVALID_STATUS_CODE|MODULE_NOT_FOUND|didn't return an HttpResponse`)
	// refusing are the classes with which libraries turn a request away.
	refusing = regexp.MustCompile(`(?i)validat|zod|cast|parse|not_?found|NoResult|DoesNotExist|404|` +
		`token|jw[st]|signature|auth|permission|forbidden|denied|csrf|multer|suspicious|disallowed|BadRequest|HTTPException|redirect|TooBig|limit`)
	breaksConstraint = regexp.MustCompile(`(?i)constraint|integrity|unique|duplicate`)
	clientLeft       = regexp.MustCompile(`(?i)abort|premature|ECONNRESET|EPIPE|disconnect|BrokenPipe|ConnectionReset|cancel|STREAM_DESTROYED|HPE_`)
)

func isMistake(e witness.Error) bool {
	if e.Deliberate {
		return false
	}
	return slices.Contains(mistakes, e.Type) && !aboutValue.MatchString(e.Title()) || brokenCode.MatchString(e.Title())
}

func isGeneric(e witness.Error) bool {
	return slices.Contains([]string{"Error", "Exception", "RuntimeError"}, e.Type) || slices.Contains(mistakes, e.Type)
}

func asksForRefusal(e witness.Error) bool { return e.Status >= 300 && e.Status < 500 }

// isRefusal says that an error which escaped is the app's way to turn the request away.
func (x *Exchange) isRefusal(e witness.Error) bool {
	switch {
	case e.Deliberate:
		return e.Status < 500 || saysUnavailable(e.Status)
	case isMistake(e) && !x.Step.Intent.Varied && x.Sent.HasSafeMethod() && !slices.Contains(failedLookUps, e.Type):
		return false
	case isMistake(e):
		return x.expected(e) || asksForRefusal(e) && x.Step.Intent.Varied
	case x.Status == http.StatusNotFound && len(x.Matched) == 0:
		// A router may throw to say that it has no such path.
		return true
	case asksForRefusal(e), e.Expected && !x.isOwnMistake(e), x.RefusesLogin(), refusing.MatchString(e.Type + " " + e.Code):
		return true
	}
	// Any other error may be about what was sent, if anything was, and if the answer is a refusal at all.
	return x.takesInput() && (x.Status >= 400 || e.Expected || x.saysFailed && (x.Step.Intent.Varied || breaksConstraint.MatchString(e.Title())))
}

// expected says that the app looks for this very class of error, to refuse what was sent.
func (x *Exchange) expected(e witness.Error) bool {
	isRefused := x.Status >= 400 || x.rejected
	return e.Expected && (isRefused && x.takesInput() || e.How != witness.Escaped && !isRefused)
}

// isOwnMistake counts a bad value too, where the request holds none that could be it.
func (x *Exchange) isOwnMistake(e witness.Error) bool {
	return isMistake(e) || !e.Deliberate && !asksForRefusal(e) && slices.Contains(badValues, e.Type) && !x.takesInput()
}

// takesInput says that the request has, or lacks, a value that the app did not itself supply.
func (x *Exchange) takesInput() bool {
	hasOwnPath := strings.ContainsAny(x.Route, ":*") && !x.Step.Intent.Existing
	return x.Step.Intent.Varied || !x.Sent.HasSafeMethod() || hasOwnPath || x.Target() != x.Sent.Path() ||
		len(x.Sent.Headers) > 0 || len(x.Trace.Reads) > 0
}

// isSealsDoing says that an error follows a connection which failed, and is no mistake in the code.
func (x *Exchange) isSealsDoing(e witness.Error) bool {
	return !isMistake(e) && (len(x.Refused) > 0 || slices.ContainsFunc(x.Trace.Connections, witness.Connection.Failed))
}

// CaughtError gives the error that the app caught and that led to its answer, if that is known.
// One that a library kept to itself, or that the app was seen to get over, counts only if the answer quotes it.
func (x *Exchange) CaughtError() (witness.Error, bool) {
	caught := slices.DeleteFunc(slices.Clone(x.Trace.Errors), func(e witness.Error) bool { return e.How == witness.Escaped || e.Status >= 500 })
	slices.Reverse(caught)
	i := slices.IndexFunc(caught, x.Quotes)
	if i < 0 {
		i = slices.IndexFunc(caught, func(e witness.Error) bool {
			isUnseen := e.InLibrary && (e.Message == "" || !strings.Contains(x.Log, e.Message))
			return !isUnseen && !x.Trace.HandlerBeganAfter(e) && (!e.Recovered || !e.Expected && x.watched)
		})
	}
	if i < 0 {
		return witness.Error{}, false
	}
	return caught[i], true
}

const maxSearched = 512 << 10

var unescapeJSON = strings.NewReplacer(`\"`, `"`, `\u0027`, `'`, `\u0022`, `"`, `\u003c`, `<`, `\u003e`, `>`, `\\`, `\`)

// Quotes says that the answer holds an error's own message.
func (x *Exchange) Quotes(e witness.Error) bool {
	// A template engine puts its source ahead of the message.
	message := strings.TrimSpace(e.Message)
	message = message[strings.LastIndex(message, "\n")+1:]
	if len(message) < 4 {
		// A KeyError's message may be no more than a number.
		return message != "" && (x.rejected || x.Status >= 400) && bytes.Contains(x.Body, []byte(`"`+message+`"`))
	}
	if x.text == "" {
		x.text = x.forNextPage() + "\n" + html.UnescapeString(unescapeJSON.Replace(string(x.Body[:min(len(x.Body), maxSearched)])))
	}
	return strings.Contains(x.text, message)
}

// forNextPage is the text that an answer passes on, in its redirect or as flash messages.
func (x *Exchange) forNextPage() string {
	location, _ := url.QueryUnescape(x.Header.Get("Location"))
	return strings.Join(append([]string{location}, x.Trace.Flashed...), "\n")
}

// runtimeWords are parts of what V8 and Node.js say of a mistake. Python's are seen without a sign.
var runtimeWords = []string{
	"Cannot read propert", "Cannot set propert", "Cannot destructure", "Cannot convert ", "Cannot mix BigInt",
	" before initialization", " operator to search for ",
	"Cannot assign to read", "Cannot add property", "Cannot create property", "Cannot find module", "Cannot set headers after",
	" is not a function", " is not iterable", " is not async iterable", " is not defined", " is not a constructor", " is not an object",
	"Assignment to constant", "Converting circular", "serialize a BigInt", "Reduce of empty array", "Maximum call stack", "Invalid time value",
	"Invalid array length", "Invalid count value", "digits argument must", "argument must be of type", "in JSON at position", "is not valid JSON",
	"end of JSON input", "called on null", "called on incompatible", "called with a non-global", "Right-hand side of", "Invalid currency code",
	"no such column", "has no column named", "syntax error", "SQL syntax", "Unknown column", "parameter values were provided",
	"TypeError", "ReferenceError", "RangeError",
}

// showsRuntimeWords is the cheap sign that the app may have sent the message of an error that it caught.
func (x *Exchange) showsRuntimeWords() bool {
	if kind := x.Header.Get("Content-Type"); strings.Contains(kind, "javascript") || strings.Contains(kind, "css") {
		return false
	}
	body, next := x.Body[:min(len(x.Body), maxSearched)], x.forNextPage()
	return slices.ContainsFunc(runtimeWords, func(words string) bool {
		return bytes.Contains(body, []byte(words)) || strings.Contains(next, words)
	})
}
