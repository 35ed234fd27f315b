package repair

// strategy knows one cause of crashes.
type strategy struct {
	name string
	// handles says which crashes it is for, in the words of the table in docs/repairs.md.
	handles string
	// run gives patches, or a question for the owner, or nothing for a crash of another cause.
	run func(*crashContext) []fix
}

// strategies run from the causes that others could be mistaken for. A list
// that is undefined for want of an await must not be made an empty list.
var strategies = []strategy{
	{"misrouted", "A route such as `/users/:id` took a request for `/users/me`", misrouted},
	{"broken-json", "The body is not JSON", brokenJSON},
	{"missing-await", "A promise or coroutine is used as its result", missingAwait},
	{"missing-import", "A name was never imported or exported", missingImport},
	{"unbound-method", "`this` or `self` is lost, or a method is never called", unboundMethod},
	{"invalid-body", "A field of the body, or the body, is missing, null or of the wrong type", invalidBody},
	{"stored-input", "An earlier request stored a value of the wrong type", storedInput},
	{"misspelt-name", "A variable, method or field does not exist", misspeltName},
	{"unset-variable", "A `const` is assigned, or a Python local is unbound", unsetVariable},
	{"sent-twice", "The handler goes on after it has answered", sentTwice},
	{"bad-header", "A header's value is not Latin-1 text, or is absent", badHeader},
	{"unserialisable", "A BigInt, set, date, object or cycle goes into JSON", unserialisable},
	{"response-schema", "The answer breaks its pydantic model or Fastify schema", responseSchema},
	{"missing-file", "A file is not there", missingFile},
	{"stale-session", "A session or token outlives its account", staleSession},
	{"missing-input", "A parameter, header or cookie was not sent", missingInput},
	{"malformed-input", "An input is not a number, date or id, or fails a schema", malformedInput},
	{"refused-write", "The database refuses a write", refusedWrite},
	{"listed-record", "A record that the app lists is not found by its id", listedRecord},
	{"not-found", "A look-up found nothing", notFound},
	{"no-response", "A path neither answers nor calls `next`", noResponse},
	{"short-list", "A counting loop runs past the end of a list", shortList},
	{"empty-collection", "The average, maximum or first of nothing", emptyCollection},
	{"stored-json", "A stored text is blank or not JSON", storedJSON},
	{"bad-date", "A stored date is blank, unreadable or still text", badDate},
	{"optional-field", "Some records lack a field", optionalField},
	{"client-error", "The app's own \"not found\" or \"invalid\" ends as a 500", clientError},
	{"unhandled-rejection", "An error that nothing takes ends the process", unhandledRejection},
}
