package scenario

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
)

var changingVerbs = strings.Fields(`activate approve cancel clear deactivate del delete destroy disable drop enable erase
	flush kill logoff logout migrate purge reboot refresh remove reset restart revoke rollback shutdown signout
	terminate toggle truncate unsubscribe update wipe`)

var (
	word    = regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+`)
	acronym = regexp.MustCompile(`([A-Z]+)([A-Z][a-z])`)
)

// Words cuts a name or a path into its words, in lower case: purgeAll and purge_all are the same two.
func Words(text string) []string {
	if plain, err := url.QueryUnescape(text); err == nil {
		text = plain
	}
	words := word.FindAllString(acronym.ReplaceAllString(text, "$1 $2"), -1)
	for i, w := range words {
		words[i] = strings.ToLower(w)
	}
	return words
}

// FindWord gives the first whole word of a text that is among these. log-out and signOut count as one word too.
func FindWord(text string, among ...string) string {
	words := Words(text)
	for i, w := range words {
		if slices.Contains(among, w) {
			return w
		}
		if i+1 < len(words) && slices.Contains(among, w+words[i+1]) {
			return w + words[i+1]
		}
	}
	return ""
}

// ChangingVerb gives the first word of a path or query which says that it changes data.
func ChangingVerb(target string) string { return FindWord(target, changingVerbs...) }

// PlainName is equal for names that differ only in case and separators.
func PlainName(name string) string { return strings.ToLower(separators.Replace(name)) }

var separators = strings.NewReplacer("_", "", "-", "", " ", "")
