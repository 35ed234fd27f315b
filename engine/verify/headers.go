package verify

import (
	"fmt"
	"mime"
	"net/http"
	"slices"
	"strings"
	"time"

	"reprobe/engine/scenario/execute"
)

// comparedHeaders change what a client does with an answer. Location is compared with the body.
var comparedHeaders = strings.Fields(`Content-Type Content-Disposition Content-Language Cache-Control Set-Cookie WWW-Authenticate Allow X-Total-Count
	Access-Control-Allow-Origin Access-Control-Allow-Credentials Access-Control-Allow-Methods Access-Control-Allow-Headers
	Content-Security-Policy Strict-Transport-Security X-Frame-Options X-Content-Type-Options Referrer-Policy`)

type headerSample map[string]string

func headersOf(x *execute.Exchange) headerSample {
	sample := headerSample{}
	for _, name := range comparedHeaders {
		var values []string
		for _, value := range x.Header.Values(name) {
			values = append(values, meaningOf(name, strings.ReplaceAll(value, x.Origin, "")))
		}
		if slices.Sort(values); len(values) > 0 {
			sample[name] = strings.Join(values, ", ")
		}
	}
	return sample
}

// meaningOf leaves out a header's spelling, and a cookie's value and date.
func meaningOf(name, value string) string {
	switch name {
	case "Set-Cookie":
		cookie, err := http.ParseSetCookie(value)
		if err != nil {
			return "a cookie"
		}
		cookie.Value, cookie.Expires = "", time.Time{}
		return cookie.String()
	case "Content-Type", "Content-Disposition":
		if kind, parameters, err := mime.ParseMediaType(value); err == nil {
			delete(parameters, "boundary")
			return mime.FormatMediaType(kind, parameters)
		}
	}
	return value
}

// headerDifference names the first header that the earlier runs agree on, and that now differs.
func headerDifference(before []headerSample, after headerSample) string {
	if len(before) == 0 {
		return ""
	}
	for _, name := range comparedHeaders {
		was := before[0][name]
		if after[name] != was && !slices.ContainsFunc(before, func(s headerSample) bool { return s[name] != was }) {
			return fmt.Sprintf("had %s %q, and now has %q", name, was, after[name])
		}
	}
	return ""
}
