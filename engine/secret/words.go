package secret

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
)

var (
	plainText = regexp.MustCompile(`^(\d+|([a-z]+|[A-Z]+|[A-Z][a-z]+)([A-Z][a-z]{2,}|[-_. ]([a-z]+|[A-Z]+|[A-Z][a-z]+|v\d))*[-_]?\d{0,4})$`)
	nameWord  = regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+`)
	longToken = regexp.MustCompile(`[\w+/=-]{16,}`)

	credentialWord = regexp.MustCompile(`(password|passwd|passphrase|secret|token|apikey|credential)s?$|` +
		`^(pass|pwd|pw|keys?|auth|authorization|cookie|salt|pepper|pin|jwt|signature|pat)$`)
	// settingWords end the name of something that is about a credential, or has nothing to do with one.
	settingWords = strings.Fields(`name names host hostname port env environment mode level region zone db database schema table bucket
		user username file path dir folder home sock url uri endpoint domain origin type algorithm alg header prefix field issuer audience
		provider method strategy backend scheme ttl expiry expires expiration lifetime timeout age in seconds minutes hours days ms length
		size rounds limit count enabled required secure sha commit ref version`)
	// everydayWords are the defaults that people leave in place, and that errors and logs use in their own sense.
	everydayWords = strings.Fields(`admin administrator root user guest test testing demo example default local localhost dev development
		production staging password pass passwd secret token bearer basic string none null true false required postgres postgresql mysql
		mariadb redis mongo mongodb database docker node python django flask express server reprobe`)
)

// isPlain says that a value reads like a few words or a number.
func isPlain(value string) bool {
	const longest = 24
	return len(value) <= longest && plainText.MatchString(value)
}

func isEveryday(value string) bool {
	const longNumber = 8
	return slices.Contains(everydayWords, strings.ToLower(value)) || len(value) < longNumber && strings.Trim(value, "0123456789") == ""
}

func isAlphanumeric(c byte) bool { return isDigit(c) || 'a' <= c|0x20 && c|0x20 <= 'z' }
func isDigit(c byte) bool        { return '0' <= c && c <= '9' }

// NamesCredential says whether a variable, header or field of that name holds a credential, as DB_PASSWORD and X-Api-Key do.
func NamesCredential(name string) bool {
	return name != "PWD" && !namesSetting(name) && slices.ContainsFunc(nameWord.FindAllString(name, -1), func(word string) bool {
		return credentialWord.MatchString(strings.ToLower(word))
	})
}

func namesSetting(name string) bool {
	words := nameWord.FindAllString(name, -1)
	return len(words) > 0 && slices.Contains(settingWords, strings.ToLower(words[len(words)-1]))
}

// randomTokens are the long parts of a value that no person would have made up.
func randomTokens(value string) []string {
	if strings.Contains(value, "://") {
		value = strings.NewReplacer("/", " ", "=", " ").Replace(value)
	}
	return slices.DeleteFunc(longToken.FindAllString(value, -1), func(token string) bool {
		const fewestChanges = 5
		changes := 0
		for i := 1; i < len(token); i++ {
			a, b := token[i-1], token[i]
			if isAlphanumeric(a) && isAlphanumeric(b) && (isDigit(a) != isDigit(b) || a >= 'a' && b <= 'Z') {
				changes++
			}
		}
		return changes < fewestChanges
	})
}

var (
	schemeAndToken = regexp.MustCompile(`(?i)^(bearer|basic|token|jwt|bot|api-?key|key)\s+(\S+)$`)
	passwordInURL  = regexp.MustCompile(`://[^\s/:@]*:(\S+)@`)
	// settingInText is one of a query, a cookie or a connection string.
	settingInText = regexp.MustCompile(`(?:^|[?&;\s])([\w.-]+)=([^&;\s]+)`)
)

// partsOf gives what must be masked of a value that is known to be secret.
func partsOf(value string) []string {
	value = strings.TrimSpace(value)
	if found := schemeAndToken.FindStringSubmatch(value); found != nil {
		if password, isLogin := basicPassword(found[2]); isLogin && strings.EqualFold(found[1], "basic") {
			return []string{found[2], password}
		}
		return found[2:]
	}
	inside := secretsInside(value)
	if len(inside) > 0 && strings.Contains(value, "://") {
		return inside
	}
	return append(inside, value)
}

// secretsInside finds the credentials in an address, a cookie or a connection string.
func secretsInside(value string) (found []string) {
	if password := passwordInURL.FindStringSubmatch(value); password != nil {
		found = append(found, password[1])
	}
	for _, setting := range settingInText.FindAllStringSubmatch(value, -1) {
		if NamesCredential(setting[1]) || len(randomTokens(setting[2])) > 0 {
			found = append(found, setting[2])
		}
	}
	for _, escaped := range found {
		if plain, err := url.PathUnescape(escaped); err == nil {
			found = append(found, plain)
		}
	}
	if _, rest, isURL := strings.Cut(value, "://"); isURL {
		// A host's name is no secret, however random: the owner needs it to allow the host.
		user, _, hasUser := strings.Cut(rest, "@")
		if _, rest, _ = strings.Cut(rest, "/"); hasUser {
			rest += " " + user
		}
		found = append(found, randomTokens("://"+rest)...)
	}
	return found
}
