package explore

import (
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/scenario"
	"reprobe/engine/scenario/execute"
	"reprobe/engine/scenario/generate"
	"reprobe/engine/scenario/page"
	"reprobe/engine/value"
)

const (
	keyWords = "key keys apikey apikeys token tokens"
	// The most requests that are tried for a key, and the most texts of one answer that are tried as one.
	maxKeyRequests, maxKeysInAnswer = 8, 3
)

// keyRequest is a way in which an account may ask for a key.
type keyRequest struct {
	op *operation
	// field is sent with that choice, where one form gives several kinds of key.
	field, choice string
}

// apiKey is a key that an account gets from the app, for routes that its login does not open.
type apiKey struct {
	keyRequest
	// where is how to capture it, and header how to send it: a name, and what stands before the key.
	where  string
	header [2]string
	// captures holds the name of each actor's own.
	captures map[string]string
}

var wantsKey = regexp.MustCompile(`(?i)api.?key|token|credentials`)

// findAPIKey looks for a key that opens the reads which turned the main actor away, and has all such routes tried again with it.
func (e *explorer) findAPIKey() {
	isShut := func(op *operation) bool {
		x := op.last
		return op.accepted == nil && x != nil && !x.IsHTML() &&
			(x.Status == http.StatusUnauthorized || x.RefusesLogin() && wantsKey.Match(x.Body))
	}
	shut := e.where(func(op *operation) bool { return isShut(op) && op.role == reads && len(op.params) == 0 })
	if scenario.IsAnonymous(e.mainActor) || len(shut) == 0 {
		return
	}
	for _, request := range firstOf(e.keyRequests(), maxKeyRequests) {
		if e.key = e.tryKeyRequest(request, firstOf(shut, 2)); e.key != nil {
			break
		}
	}
	if e.key == nil {
		return
	}
	for _, op := range e.where(isShut) {
		op.takesKey, op.retry, op.hasLearnt = true, true, false
	}
	// A route that had no record to be tried with is likely to be like its neighbours.
	for _, op := range e.where((*operation).isUntried) {
		op.takesKey = slices.ContainsFunc(shut, func(other *operation) bool { return closeness(op, other) > 2 })
	}
}

// keyRequests lists the writes whose path or fields speak of a key, and then the pages that may show one.
func (e *explorer) keyRequests() (requests []keyRequest) {
	for _, op := range e.where(func(op *operation) bool { return op.method == "POST" && op.accepted != nil && op.role != recovers }) {
		if op.endsIn(keyWords) && !op.says("refresh revoke delete remove") {
			requests = append(requests, keyRequest{op: op})
		}
		for _, f := range op.draft.Body.Members {
			for _, choice := range slices.Concat(f.Shape().Enum, f.Shape().Examples) {
				text := scenario.Text(choice)
				if text != "" && scenario.FindWord(f.Name+" "+text, strings.Fields(keyWords)...) != "" &&
					scenario.FindWord(f.Name+" "+text, "revoke", "delete", "remove") == "" {
					requests = append(requests, keyRequest{op, f.Name, text})
				}
			}
		}
	}
	for _, op := range e.where(func(op *operation) bool { return op.role == reads && op.accepted != nil }) {
		if op.endsIn(keyWords + " api settings profile account me") {
			requests = append(requests, keyRequest{op: op})
		}
	}
	return requests
}

func (e *explorer) askForKey(request keyRequest, as string) *execute.Exchange {
	c := &call{as: as}
	step, built := e.build(request.op, c)
	if !built {
		return nil
	}
	if body, isObject := c.sent.Body.(map[string]any); isObject && request.field != "" {
		body = maps.Clone(body)
		body[request.field], c.sent.Body = request.choice, body
		step = c.sent.Step(step)
	}
	if x := e.send(request.op, step); x.Accepted() {
		return x
	}
	return nil
}

func (e *explorer) tryKeyRequest(request keyRequest, shut []*operation) *apiKey {
	x := e.askForKey(request, e.mainActor)
	if x == nil {
		return nil
	}
	from := sourceOf(x)
	for _, where := range firstOf(keysIn(x), maxKeysInAnswer) {
		name := e.newName("key")
		key := e.capture(from, name, where)
		for _, form := range tokenHeaders(shut) {
			if e.unlocks(e.mainActor, map[string]string{form[0]: form[1] + key}, shut) {
				e.captureKey(from, name, where)
				return &apiKey{request, where, form, map[string]string{e.mainActor: name}}
			}
		}
	}
	return nil
}

// captureKey also has the key masked.
func (e *explorer) captureKey(from *source, name, where string) string {
	key, _ := scenario.Pick(scenario.Answer{Header: from.exchange.Header, Body: from.exchange.Body}, where)
	e.plan.OnSecret(scenario.Text(key))
	return e.capture(from, name, where)
}

// keyHeaders gives an actor's own key, which they ask for at its first use. A stranger has none.
func (e *explorer) keyHeaders(as string) map[string]string {
	if _, asked := e.key.captures[as]; !asked && !scenario.IsAnonymous(as) {
		e.key.captures[as] = ""
		if x := e.askForKey(e.key.keyRequest, as); x != nil {
			e.key.captures[as] = e.newName("key")
			e.captureKey(sourceOf(x), e.key.captures[as], e.key.where)
		}
	}
	if e.key.captures[as] == "" {
		return nil
	}
	return map[string]string{e.key.header[0]: e.key.header[1] + scenario.Ref(e.key.captures[as])}
}

// signWithKey puts the key of a step's sender in the place of any other's.
func (e *explorer) signWithKey(op *operation, step scenario.Step) scenario.Step {
	if !op.takesKey {
		return step
	}
	headers := map[string]string{}
	maps.Copy(headers, step.Headers)
	delete(headers, e.key.header[0])
	maps.Copy(headers, e.keyHeaders(step.Actor()))
	step.Headers = headers
	return step
}

// renewKey asks for an actor's key again, since a request in between may have replaced or revoked it.
func (e *explorer) renewKey(op *operation, x *execute.Exchange) bool {
	if !op.takesKey || x.Status != http.StatusUnauthorized || !e.session.Alive() {
		return false
	}
	from := e.sources[e.key.captures[x.Step.Actor()]]
	if from == nil || !slices.ContainsFunc(x.Transcript.Exchanges[from.exchange.Position+1:], mayReplaceKey(from.step)) {
		return false
	}
	from.exchange = e.session.Send(e.ctx, from.step)
	return from.exchange.Accepted()
}

func mayReplaceKey(request scenario.Step) func(*execute.Exchange) bool {
	return func(x *execute.Exchange) bool {
		isAboutKeys := x.Route == request.Intent.Route || scenario.FindWord(x.Step.Path(), strings.Fields(keyWords)...) != ""
		return isAboutKeys && x.MayHaveWritten()
	}
}

// keyNamed is for a path that holds a key, such as /ping/:ping_key, where a form offers one by that name.
func (e *explorer) keyNamed(name, as string) string {
	if known, asked := e.namedKeys[name]; asked || scenario.FindWord(name, "key") == "" {
		return known
	}
	for _, request := range e.keyRequests() {
		if scenario.PlainName(request.choice) != scenario.PlainName(name) {
			continue
		}
		e.namedKeys[name] = ""
		if x := e.askForKey(request, as); x != nil && len(keysIn(x)) > 0 {
			e.namedKeys[name] = e.captureKey(sourceOf(x), e.newName("key"), keysIn(x)[0])
		}
	}
	return e.namedKeys[name]
}

const keyText = `([\w.-]{20,})`

var (
	// keyOnPage is a long word that stands alone in an element, or is the value of an input.
	keyOnPage = regexp.MustCompile(`(<(?:input|textarea|code|pre|kbd|samp|span|td|p|div)\b[^<>]*?(?:\svalue="|>))\s*` + keyText + `\s*["<]`)
	wholeKey  = regexp.MustCompile(`^` + keyText + `$`)
)

// keysIn gives the captures of the texts in an answer that could be a key. What a page has just made stands last as a rule.
func keysIn(x *execute.Exchange) (captures []string) {
	document, _ := scenario.ParseJSON(x.Body)
	eachObject(document, func(object map[string]any, at, _ string, _ int) {
		for _, name := range slices.Sorted(maps.Keys(object)) {
			if text, _ := object[name].(string); wholeKey.MatchString(text) && (generate.IsCredential(name) || name == "value") {
				captures = append(captures, value.Field(at, name))
			}
		}
	})
	for _, found := range slices.Backward(keyOnPage.FindAllStringSubmatch(string(x.Body), -1)) {
		if !x.IsHTML() || page.IsTokenName(found[1]) {
			continue
		}
		for _, place := range []string{scenario.FromLastMatch, scenario.FromFirstMatch} {
			where := place + regexp.QuoteMeta(found[1]) + `\s*` + keyText + `\s*["<]`
			if picked, _ := scenario.Pick(scenario.Answer{Body: x.Body}, where); picked == found[2] {
				captures = append(captures, where)
				break
			}
		}
	}
	return captures
}
