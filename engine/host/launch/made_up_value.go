package launch

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"regexp"
	"strconv"
	"strings"
)

var (
	secretName = regexp.MustCompile(`SECRET|(KEY|TOKEN|SALT|PASSWORD|PEPPER|CLIENT_ID)$`)
	// firstChoice takes the first value that a validator, or its message, allows.
	firstChoice = regexp.MustCompile(
		`(?:\benum\(\s*\[|\.valid\(|Literal\[|choices:\s*\[|IsIn\(\s*\[|oneOf\(\s*\[|Input should be |Expected )\s*["']([^"']+)["']|` +
			`one of:? *[\[(]?["']?([\w.-]+)["']?\s*[,|\]]`,
	)
	exactLength = regexp.MustCompile(`(?i)(?:\.length\(|exactly |must be |length ?!==? ?|len\(.*\) != )(\d+)(?: (bytes))?`)
	leastLength = regexp.MustCompile(`(?i)(?:\.min\(|min_?length\W+|at least |\blength ?< ?|len\(.*\) < |\bge=|@Min\()(\d+)`)
	neededStart = regexp.MustCompile(`(?i)(?:starts?_?with\(|start with )["']([^"']+)`)
	wantsNumber = regexp.MustCompile(
		`(?i)\b(number|num|port|int|float|parseInt|IsInt|IsNumber)\(|: (int|float|number)\b|cast=int|valid integer|be a number|expected number`,
	)
	wantsFlag = regexp.MustCompile(`(?i)\b(bool|boolean|IsBoolean)\(|: bool(ean)?\b|cast=bool|(valid|be a) boolean`)
	wantsURL  = regexp.MustCompile(`(?i)\.ur[il]\(|\burl\(|IsUrl|HttpUrl|AnyUrl|(valid|invalid) ur[il]`)
	wantsList = regexp.MustCompile(`(?i): list\[|JSON\.parse|json\.loads|valid list`)
)

// valuesByName are tried in order, where the validator leaves the choice open.
var valuesByName = []struct {
	name  *regexp.Regexp
	value string
}{
	{regexp.MustCompile(`ALG(ORITHM)?$`), "HS256"},
	{regexp.MustCompile(`^((NODE|APP)_)?ENV(IRONMENT)?$`), "development"},
	{regexp.MustCompile(`LOG_?LEVEL$`), "info"},
	{regexp.MustCompile(`^(DEBUG|(USE|ENABLE|DISABLE|IS|ALLOW)_\w+)$|_(ENABLED?|DISABLED?|DEBUG|TLS|SSL|SECURE)$`), "false"},
	{regexp.MustCompile(`PORT$`), "8999"},
	{regexp.MustCompile(`ROUNDS$`), "10"},
	{regexp.MustCompile(`(MINUTES|HOURS|DAYS|LIMIT|MAX|SIZE|COUNT|COOKIE_EXPIRE\w*)$`), "60"},
	{regexp.MustCompile(`(SECONDS|_MS|TTL|TIMEOUT|AGE)$`), "3600"},
	{regexp.MustCompile(`EXPIR|LIFETIME`), "1h"},
	{regexp.MustCompile(`(EMAIL|MAIL_FROM|SENDER|FROM_ADDRESS|SUPERUSER)$`), "admin@example.com"},
	{regexp.MustCompile(`ALLOWED_HOSTS$`), "localhost"},
	{regexp.MustCompile(`(URL|URI|ORIGINS?|ENDPOINT|ISSUER)$`), madeUpURL},
	{regexp.MustCompile(`(HOST|DOMAIN)$`), "made-up.example"},
	{regexp.MustCompile(`REGION$`), "us-east-1"},
	{regexp.MustCompile(`(TIME_?ZONE|_TZ)$`), "UTC"},
	{regexp.MustCompile(`(DIR|FOLDER)$`), "."},
}

const madeUpURL = "https://made-up.example"

// madeUpValue fits a variable's name and the rules for it, and is the same in every run. It is "" where none could work.
func madeUpValue(name, rules string, usesFernet bool) string {
	if match := firstChoice.FindStringSubmatch(rules); match != nil {
		if strings.Contains(rules, "development") {
			return "development"
		}
		return match[1] + match[2]
	}
	if matchesAny(name, "*PRIVATE_KEY", "*PUBLIC_KEY", "*CERT", "*_CA", "*_FILE", "*_PATH", "*_DSN") {
		return ""
	}
	if secretName.MatchString(name) && !strings.Contains(name, "EXPIR") && !strings.HasSuffix(name, "_URL") {
		return madeUpSecret(name, rules, usesFernet)
	}
	value := "made-up"
	for _, known := range valuesByName {
		if known.name.MatchString(name) {
			value = known.value
			break
		}
	}
	switch _, notNumber := strconv.Atoi(value); {
	case wantsFlag.MatchString(rules):
		return "false"
	case wantsNumber.MatchString(rules) && notNumber != nil:
		return strconv.Itoa(max(60, numberIn(leastLength, rules)))
	case wantsList.MatchString(rules):
		return `["` + value + `"]`
	case wantsURL.MatchString(rules):
		return madeUpURL
	}
	return value
}

func madeUpSecret(name, rules string, usesFernet bool) string {
	const longest = 1024
	sum := sha256.Sum256([]byte("reprobe " + name))
	lower := strings.ToLower(rules)
	encrypts := strings.Contains(name, "CRYPT")
	length := max(64, numberIn(leastLength, rules))
	switch exact := exactLength.FindStringSubmatch(rules); {
	case strings.Contains(name, "FERNET") || strings.Contains(lower, "fernet") || usesFernet && encrypts:
		return base64.URLEncoding.EncodeToString(sum[:])
	case strings.Contains(lower, "base64"):
		return base64.StdEncoding.EncodeToString(sum[:])
	case exact != nil && exact[2] != "" && strings.Contains(lower, "hex"):
		length = 2 * numberIn(exactLength, rules)
	case exact != nil:
		length = numberIn(exactLength, rules)
	case encrypts && !strings.Contains(lower, "hex") && !leastLength.MatchString(rules):
		length = 32 // AES-256 takes no other.
	case strings.HasSuffix(name, "PASSWORD") && !leastLength.MatchString(rules):
		return "Aa1!" + hex.EncodeToString(sum[:8])
	}
	var start string
	if match := neededStart.FindStringSubmatch(rules); match != nil {
		start = match[1]
	}
	return (start + strings.Repeat(hex.EncodeToString(sum[:]), longest/64))[:min(length, longest)]
}

func numberIn(pattern *regexp.Regexp, text string) (number int) {
	if match := pattern.FindStringSubmatch(text); match != nil {
		number, _ = strconv.Atoi(match[1])
	}
	return number
}
