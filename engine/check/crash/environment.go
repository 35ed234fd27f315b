package crash

import (
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/check/stack"
	"reprobe/engine/host/witness"
	"reprobe/engine/scenario/execute"
)

var (
	notReady = regexp.MustCompile(`(?i)` + strings.Join([]string{
		`(?-i:ECONNREFUSED|\bENOTFOUND|EAI_AGAIN|EHOSTUNREACH|ENETUNREACH|connect ETIMEDOUT|UND_ERR_CONNECT_TIMEOUT)`,
		`connection refused|connect call failed|all connection attempts failed|network is unreachable|no route to host`,
		`name or service not known|failure in name resolution|nodename nor servname|no address associated|could not translate host`,
		`can't connect to|could not connect to|can't reach database|connection to server .*failed|connection is bad`,
		`ServerSelection(Timeout)?Error|buffering timed out|MongoNotConnected|MaxRetriesPerRequest|ClientClosedError|ClientOfflineError`,
		`password authentication failed|access denied for user|(database|role) \\?"[^"]*" does not exist|unknown database`,
		`no such table|relation \\?"[^"]*" does not exist|table \S+ (doesn't|does not) exist|UndefinedTable|ER_NO_SUCH_TABLE`,
		`(?-i:ENOSPC)|no space left on device|disk is full|unable to open database file|SQLITE_CANTOPEN|missing staticfiles manifest`,
		`disk I/O error|SQLITE_IOERR`,
		`environment variable not found|(missing|required) environment variable|environment variable \S+ (is )?(not set|missing|required|not defined)`,
		// A setting that is not there.
		`(?-i:\b[A-Z][A-Z0-9]*_[A-Z0-9_]+\b)\W{0,2} (is |are |was )?(not (set|configured)|unset|must be set)|(missing|unset) (setting|env\w*)\b`,
		`\b(e?-?mail\w*|smtp|stripe|twilio|sendgrid|s3|storage|api.?key|credentials|provider|service|transport)( \w+)? (is |are )?not (configured|set up)`,
		`secretOrPrivateKey must have a value|secret option required|no secret key was set|Failed to parse URL from undefined|Invalid URL 'None`,
		`(missing|did not provide an|no) api.?key( provided)?\. |Could not load credentials|NoCredentialsError|Region is missing`,
		// Mail that is not set up.
		`no (provided )?configuration for (e-?)?mail|Missing credentials for "|\[EAUTH\]|SMTP(Authentication|Connect|NotSupported)Error|please run connect\(\) first|sendmail ENOENT`,
		// A front end that is not built, or a bundler that this Node.js refuses.
		`(ENOENT|FileNotFoundError).*/(dist|build|out|\.next|\.vite|public|client|frontend)/([^'"]*/)?(index\.html|[\w.-]*manifest\.json)`,
		`Could not find a production build|webpack-stats\S*\.json|Vite manifest|ERR_OSSL_EVP_UNSUPPORTED|digital envelope routines::unsupported`,
	}, "|"))
	// readsEnvironment is Python's way of failing on a variable that is not set.
	readsEnvironment = regexp.MustCompile(`\benviron\[`)
	// usesSetting is Node's: a method is called on the variable.
	usesSetting = regexp.MustCompile(`process\.env\.(\w+)\.(\w+)`)
	usesService = regexp.MustCompile(`(?i)\b\w*(db|database|client|pool|conn|connection|redis|mongo|collection|channel|cursor)\b`)
	// codeErrors are mistakes in code, whatever else is wrong at the time.
	codeErrors = []string{
		"TypeError", "ReferenceError", "RangeError", "SyntaxError", "AttributeError", "KeyError", "IndexError",
		"NameError", "UnboundLocalError", "ValueError", "ZeroDivisionError",
	}
)

// IsCodeError says whether the language itself raises errors of this type for a mistake in code.
func IsCodeError(e witness.Error) bool { return slices.Contains(codeErrors, e.Type) }

// environmentFault says what is not ready around the app, if that is why a request failed.
func environmentFault(a *execute.Exchange, thrown witness.Error, line string) string {
	for e := &thrown; e != nil; e = e.Cause {
		if notReady.MatchString(e.Title()) {
			return withAddress(stack.Headline(*e), a)
		}
	}
	if thrown.Type == "KeyError" && readsEnvironment.MatchString(line) {
		return "the environment variable " + thrown.Message + " is not set"
	}
	if m := usesSetting.FindStringSubmatch(line); m != nil && strings.HasSuffix(thrown.Message, "undefined (reading '"+m[2]+"')") {
		return "the environment variable " + m[1] + " is not set"
	}
	if i := slices.IndexFunc(a.Trace.Connections, func(c witness.Connection) bool { return c.Failed() || a.Hung && c.Pending() }); i >= 0 {
		return a.Trace.Connections[i].Fault()
	}
	if IsCodeError(thrown) && !usesService.MatchString(line) {
		return ""
	}
	for _, e := range a.Trace.Errors {
		if e.How != witness.Internal && notReady.MatchString(e.Title()) {
			return withAddress(stack.Headline(e), a)
		}
	}
	// A connection that failed at boot shows later as a hang, a 503, or a client that was never made.
	if len(a.Unreachable) > 0 && (thrown.Type == "" || usesService.MatchString(line+" "+thrown.Message)) {
		return a.Unreachable[0].Fault()
	}
	// The text of an answer that went well may be stored data.
	if a.Status < 400 && a.Failure().Unconfirmed {
		return ""
	}
	// Some database libraries throw a bare Error, and print the reason.
	if isBare := thrown.Type == "" || thrown.Type == "Error" && thrown.Message == ""; !isBare && thrown.Status < 500 {
		return ""
	}
	for text := range strings.Lines(string(a.Body[:min(len(a.Body), 4000)]) + "\n" + a.Log) {
		if notReady.MatchString(text) {
			return stack.Shorten(text)
		}
	}
	return ""
}

func withAddress(text string, a *execute.Exchange) string {
	for _, connection := range slices.Concat(a.Trace.Connections, a.Unreachable) {
		port := connection.Address[strings.LastIndex(connection.Address, ":")+1:]
		if connection.Failed() && !strings.Contains(text, port) {
			return text + " (" + connection.Address + ")"
		}
	}
	return text
}
