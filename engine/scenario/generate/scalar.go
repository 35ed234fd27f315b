package generate

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"reprobe/engine/scenario"
	"reprobe/engine/source/inputs"
)

// Scalar makes up a value for a parameter of a path.
func Scalar(field inputs.Field, serial int) any {
	f := &Field{Name: field.Name, known: field.Shape}
	return scalar(f, f.Shape(), serial)
}

func scalar(f *Field, shape inputs.Shape, serial int) any {
	switch {
	case len(shape.Enum) > 0:
		return shape.Enum[0]
	case shape.Type == inputs.Boolean:
		return true
	case shape.Type == inputs.File:
		return file(f.Name, shape.Format)
	case shape.Type == inputs.Integer || shape.Type == inputs.Number || shape.Type == "" && shape.Refers != "":
		return number(shape, serial)
	}
	made := f.prefix + strings.TrimPrefix(formatted(f, shape, serial), f.prefix)
	if isLink := strings.Contains(f.prefix, "://"); isLink {
		made = f.prefix + "example.com/" + letters(serial)
	}
	made = fit(made, shape)
	if shape.Pattern == "" {
		return made
	}
	// Ours reads better than one that is made from the pattern.
	candidates := []string{made, fit(formatted(f, text("username"), serial), shape), fit(plainPassword, shape)}
	for _, example := range shape.Examples {
		if text, isText := example.(string); isText && shape.Format == "" && !shape.Unique {
			candidates = append(candidates, text)
		}
	}
	return matching(shape, serial, candidates)
}

func number(shape inputs.Shape, serial int) any {
	value := 2.0
	if shape.Refers != "" {
		value = 1
	}
	for _, example := range shape.Examples {
		if n, err := fmt.Sscan(scenario.Text(example), &value); n == 1 && err == nil {
			break
		}
	}
	low, high := math.Inf(-1), math.Inf(1)
	if shape.Min != nil {
		low = *shape.Min
	}
	if shape.Max != nil {
		high = *shape.Max
	}
	if shape.Unique {
		value = max(low, 1) + math.Mod(float64(serial+1000), max(min(high-max(low, 1), 1e6), 1))
	}
	value = min(max(value, low), high)
	if whole := math.Ceil(value); shape.Type != inputs.Number || whole == value || value == low && whole <= high {
		return int64(min(whole, math.Floor(high)))
	}
	return value
}

// The passwords begin with one character of each class, so that they can be cut short.
const (
	password      = "Kx7!plum#Tide2"
	plainPassword = "Kx7plumTide2qz"
)

func formatted(f *Field, shape inputs.Shape, serial int) string {
	switch tag := letters(serial); shape.Format {
	case "email", "idn-email":
		return "probe" + tag + "@example.com"
	case "username":
		return "probe" + tag
	case "password":
		if f.Kind() == NewPassword {
			return "Qz4!pear#Moon8"
		}
		return password
	case "uri", "url", "uri-reference", "iri":
		return "https://example.com/" + tag
	case "hostname":
		return tag + ".example.com"
	case "phone":
		return fmt.Sprintf("+1202555%04d", serial%10_000)
	case "date":
		return moment(f, serial).Format(time.DateOnly)
	case "date-time":
		return moment(f, serial).Format(time.RFC3339)
	case "date-time-local":
		return moment(f, serial).Format("2006-01-02T15:04")
	case "time":
		return moment(f, serial).Format("15:04")
	case "uuid", "uuid4":
		return fmt.Sprintf("00000000-0000-4000-8000-%012d", serial)
	case "object-id":
		return fmt.Sprintf("%024x", serial)
	case "ipv4", "ip":
		return fmt.Sprintf("192.0.2.%d", serial%254+1)
	case "ipv6":
		return fmt.Sprintf("2001:db8::%x", serial%0xffff)
	case "color":
		return "#3366cc"
	case "slug":
		return "sample-" + tag
	case "code":
		return "PR" + strings.ToUpper(tag)
	case "digits":
		return fmt.Sprint(100_000 + serial)
	case "isbn":
		return isbn(serial)
	case "json":
		return "{}"
	case "sentence":
		return "A few plain words about sample " + tag
	default:
		// An example of a code or a name is likely to be taken, but one of a setting to be needed.
		if len(shape.Examples) > 0 && !shape.Unique && !isLabel.MatchString(f.Name) {
			if example, isText := shape.Examples[0].(string); isText && example != "" {
				return example
			}
		}
		return "Sample " + tag
	}
}

var isLabel = regexp.MustCompile(`(?i)name|title|label|subject`)

// letters writes a number in at least three letters.
func letters(n int) string {
	var word []byte
	for ; n > 0 || len(word) < 3; n /= 26 {
		word = append(word, byte('a'+n%26))
	}
	slices.Reverse(word)
	return string(word)
}

func isbn(serial int) string {
	digits, sum := fmt.Sprintf("978%09d", serial), 0
	for i, digit := range digits {
		sum += int(digit-'0') * (1 + 2*(i%2))
	}
	return fmt.Sprint(digits, (10-sum%10)%10)
}

// tense says on which side of today a date must be.
type tense int

const (
	past tense = iota + 1
	future
)

var (
	futureWords = strings.Fields(
		"due expires expiry expiration deadline start starts end ends until check checkin checkout scheduled departure arrival pickup",
	)
	laterWords = strings.Fields("end ends until to out checkout return expires expiry due finish")
)

// moment is fixed, so that the same app gets the same requests on any day. An end comes after its start.
func moment(f *Field, serial int) time.Time {
	year := 2001
	if f.tense == future || f.tense == 0 && scenario.FindWord(f.Name, futureWords...) != "" {
		year = 2040
	} else if scenario.FindWord(f.Name, "birth", "birthday", "birthdate", "dob", "born") != "" {
		year = 1980
	}
	at := time.Date(year, 1, 1+serial%2000*3, 10, 0, 0, 0, time.UTC)
	if scenario.FindWord(f.Name, laterWords...) != "" {
		return at.Add(49 * time.Hour)
	}
	return at
}

// fit keeps the end of a text that is too long, since that is where it differs from others.
func fit(made string, shape inputs.Shape) string {
	if shape.Min != nil && len(made) < int(*shape.Min) {
		made = strings.Repeat("x", min(int(*shape.Min), 10_000)-len(made)) + made
	}
	if shape.Max == nil || len(made) <= int(*shape.Max) || *shape.Max < 1 {
		return made
	}
	if shape.Format == "password" {
		return made[:int(*shape.Max)]
	}
	return strings.ReplaceAll(made[len(made)-int(*shape.Max):], " ", "x")
}
