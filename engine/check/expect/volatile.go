package expect

import (
	"math"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"reprobe/engine/textfile"
)

// Two boots may be under a second apart and on one machine, so that they agree
// on much that the next run will not. These patterns know such values by their look.
var (
	volatileWords = regexp.MustCompile(`\b(uptime|pid|ppid|port|hostname|cwd|memory|rss|heap|loadavg|cpus?|elapsed|latency|took|now|today|` +
		`timestamp|ts|nonce|random|counter|hits|visits|ago|expires|expiry|ttl|(request|trace|correlation|boot|instance|process) id|` +
		`(request|hit|visit) count|requests served|(response|server|current|local|start|boot) time|(node|python) version)\b`)
	wordBreak   = regexp.MustCompile(`([a-z\d])([A-Z])|[^A-Za-z\d]+`)
	yearLike    = regexp.MustCompile(`(?:^|\D)([12]\d{3})(?:[01]\d[0-3]\d\d*)?(?:\D|$)`)
	clockOrDate = regexp.MustCompile(`\b\d{1,2}:\d\d|\b\d{1,2}[/.-]\d{1,2}[/-]\d\d\b|(?i)\b(ago|just now)\b`)
	longNumber  = regexp.MustCompile(`\d{10,19}`)
	ofThisRun   = regexp.MustCompile(
		`(?i)(localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1?\]):\d+|(^|[\s"'=:])/(tmp|var|private|home|root|Users)/[^/\s]+/|/reprobe|\b(pid|port|uptime)\W{1,3}\d`,
	)
	// elapsedWords name a small number that may be the time since the boot.
	elapsedWords = regexp.MustCompile(`\b(up|age|since|running|alive|duration|time|ms|millis|secs?|seconds|mins?|minutes)$`)
	clockWords   = regexp.MustCompile(`^(hours?|minutes?|seconds?|day|weekday|week|month|time)$`)
)

// words turns requestId or X-Request-ID into lower-case words.
func words(name string) string {
	return strings.TrimSpace(strings.ToLower(wordBreak.ReplaceAllString(name, "$1 $2")))
}

func volatileName(name string) bool { return volatileWords.MatchString(words(name)) }

// lasts says whether a scalar that was the same each time is fit to be pinned.
func (d drafter) lasts(name string, n *node) bool {
	text := n.Text
	switch {
	case volatileName(name), secretName(name), d.mask(text) != text, d.isEpoch(text):
		return false
	case n.Kind == textfile.Number:
		isYear := strings.Contains(words(name), "year") || strings.Contains(words(name), "date")
		justBegun := len(text) == 1 && elapsedWords.MatchString(words(name))
		return !justBegun && !clockWords.MatchString(words(name)) && (!isYear || !d.mentionsNow(text))
	case n.Kind != textfile.String:
		return true
	case slices.ContainsFunc(d.ours, func(ours string) bool { return text == ours || len(ours) >= 8 && strings.Contains(text, ours) }):
		return false
	}
	unprintable := strings.ContainsFunc(text, func(r rune) bool { return r == utf8.RuneError || unicode.IsControl(r) && !unicode.IsSpace(r) })
	host, _ := os.Hostname() // Without one, nothing is compared with it.
	return len(text) <= maxPinnedText && !unprintable && !d.mentionsNow(text) && !ofThisRun.MatchString(text) &&
		!strings.Contains(text, os.TempDir()+"/") && (host == "" || text != host)
}

// mentionsNow takes a date within a year of now, or a time without a year, to come from the clock.
func (d drafter) mentionsNow(text string) bool {
	years := yearLike.FindAllStringSubmatch(text, -1)
	if years != nil {
		return slices.ContainsFunc(years, func(match []string) bool {
			year, _ := strconv.Atoi(match[1]) // The pattern matched four digits.
			return year >= d.now.Year()-1 && year <= d.now.Year()+1
		})
	}
	return clockOrDate.MatchString(text) || slices.ContainsFunc([]time.Time{d.now, d.now.UTC()}, func(now time.Time) bool {
		return slices.ContainsFunc([]string{"Monday", "Mon", "January", "Jan"}, func(layout string) bool {
			return slices.Contains(strings.Fields(words(text)), strings.ToLower(now.Format(layout)))
		})
	})
}

// isEpoch finds a time within a year of now, in seconds or any thousandth of them.
func (d drafter) isEpoch(text string) bool {
	const year = 366 * 24 * 3600
	whole, _, _ := strings.Cut(text, ".")
	return slices.ContainsFunc(longNumber.FindAllString(whole, -1), func(digits string) bool {
		seconds, _ := strconv.ParseFloat(digits[:10], 64) // The pattern matched digits.
		return len(digits)%3 == 1 && math.Abs(seconds-float64(d.now.Unix())) < year
	})
}
