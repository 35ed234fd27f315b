package main

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"reprobe/engine/report"
)

// interview gathers a config from the user's answers.
type interview struct {
	in      *bufio.Scanner
	out     io.Writer
	answers map[string]any
	// secrets stay out of the file, which names them as ${NAME}.
	secrets map[string]string
}

func (i *interview) sayf(format string, args ...any) {
	for line := range strings.SplitSeq(fmt.Sprintf(format, args...), "\n") {
		fmt.Fprintln(i.out, report.Printable(line))
	}
}

// ask gives "" for a question that is skipped, as all are once the input has ended.
func (i *interview) ask(question string) string {
	fmt.Fprintf(i.out, "%s (Enter skips): ", report.Printable(question))
	if !i.in.Scan() {
		fmt.Fprintln(i.out)
	}
	return strings.TrimSpace(i.in.Text())
}

func (i *interview) yaml() ([]byte, error) {
	if len(i.answers) == 0 {
		return nil, nil
	}
	return yaml.Marshal(i.answers)
}

func (i *interview) secretNames() []string { return slices.Sorted(maps.Keys(i.secrets)) }

var (
	// configHelp takes the line of config out of a run's advice, and the reason for it.
	configHelp = regexp.MustCompile("^Put `((\\w+): [^`]+)` in .reprobe/config.yaml, (.*)\\.$")
	blankValue = regexp.MustCompile(`(\w+): (?:VALUE|"3\.x")`)
	isSecret   = regexp.MustCompile(`SECRET|KEY|TOKEN|PASS|CREDENTIAL|DSN`)
)

// followHelp turns a run's advice into questions, and stops at the first that is answered.
func (i *interview) followHelp(tried *report.Report) bool {
	help := tried.Help
	if !tried.Served && len(help) == 0 {
		help = []string{"Put `start: COMMAND` in .reprobe/config.yaml, if the app is started in another way."}
	}
	for _, advice := range help {
		match := configHelp.FindStringSubmatch(advice)
		if match == nil {
			i.sayf("%s", advice)
		} else if i.askForSetting(match[1], match[2], match[3]) {
			return true
		}
	}
	return false
}

func (i *interview) askForSetting(line, key, why string) bool {
	if key == "dir" || strings.Contains(line, "COMMAND") {
		answer := i.ask(fmt.Sprintf("`%s`, %s", line, why))
		if answer != "" {
			i.add(key, map[bool]any{true: []any{answer}, false: answer}[key == "setup"])
		}
		return answer != ""
	}
	if blanks := blankValue.FindAllStringSubmatch(line, -1); blanks != nil {
		env := map[string]any{}
		for _, blank := range blanks {
			if answer := i.ask("The value of " + blank[1]); answer != "" {
				env[blank[1]] = i.kept(blank[1], answer, isSecret.MatchString(blank[1]) || strings.Contains(answer, "@"))
			}
		}
		if len(env) > 0 {
			i.add(key, env)
		}
		return len(env) > 0
	}
	var proposed map[string]any
	if yaml.Unmarshal([]byte(line), &proposed) != nil ||
		!strings.HasPrefix(strings.ToLower(i.ask(fmt.Sprintf("Add `%s`, %s? y/n", line, why))), "y") {
		return false
	}
	i.add(key, proposed[key])
	return true
}

// kept gives what the file is to hold for an answer.
func (i *interview) kept(name, answer string, secret bool) string {
	if !secret {
		return answer
	}
	i.secrets[name] = answer
	return "${" + name + "}"
}

// add joins a list or a map to that of an earlier answer.
func (i *interview) add(key string, value any) {
	switch earlier := i.answers[key].(type) {
	case map[string]any:
		more, _ := value.(map[string]any)
		maps.Copy(earlier, more)
	case []any:
		more, _ := value.([]any)
		i.answers[key] = append(earlier, more...)
	default:
		i.answers[key] = value
	}
}

// askForLogin is for an app at which Reprobe could make no account.
func (i *interview) askForLogin(tried *report.Report) bool {
	closed := slices.DeleteFunc(slices.Clone(tried.Routes), func(route report.Route) bool { return route.Reason != report.ReasonNeedsLogin })
	if len(closed) == 0 {
		return false
	}
	i.sayf(
		"Reprobe found no way into %s, such as %s. An account must be one that the app's seed or `setup` makes.",
		report.Count(len(closed), "route"),
		closed[0].Path,
	)
	route := i.ask("The path that a login is posted to")
	if route == "" {
		return false
	}
	encoding := "json"
	if strings.HasPrefix(strings.ToLower(i.ask("Is it an HTML form, and not JSON? y/n")), "y") {
		encoding = "form"
	}
	field := cmp.Or(i.ask("The field that names the account, if not email"), "email")
	login := map[string]any{
		"route":  "/" + strings.TrimPrefix(route, "/"),
		encoding: map[string]string{field: i.ask("The account's " + field), "password": i.kept("QA_PASSWORD", i.ask("Its password"), true)},
	}
	if token := i.ask("Where the answer holds a token, such as data.token, unless it sets a cookie"); token != "" {
		login["token"] = token
	}
	i.answers["login"] = login
	return true
}
