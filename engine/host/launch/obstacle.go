package launch

import (
	"fmt"
	"regexp"
	"strings"

	"reprobe/engine/prose"
)

// SetupError is why an app cannot run. It is a finding about the app, and no failure of Reprobe's.
type SetupError struct {
	// Cause is one sentence.
	Cause string
	// Help has a sentence for each line of config, or command, that could help.
	Help []string
	// Blocked are the addresses that the seal refused on the way.
	Blocked []string

	// output is the end of what a failed step printed.
	output string
}

func (o *SetupError) Error() string { return o.Cause }

// setting is the help to add one line to the config, followed by when or why.
func setting(line, when string) string {
	return fmt.Sprintf("Put `%s` in .reprobe/config.yaml, %s.", line, when)
}

var (
	// tellingLines find the line that says why a tool failed, the most telling kind first.
	tellingLines = []*regexp.Regexp{
		regexp.MustCompile(`(?m)^.*(error TS\d+|ERR_PNPM_|No matching (version|distribution) found|Cannot install .* because|` +
			`requires a different Python|Invalid requirement|is not in this registry|404 Not Found|fatal error:|pg_config executable).*$`),
		regexp.MustCompile(`(?m)^.*(: not found|command not found|Failed (to build|building wheel)|ENOTFOUND|ECONNREFUSED|EAI_AGAIN).*$`),
		regexp.MustCompile(`(?m)^[\w.]*(Error|Exception)\b.*: .*$`),
		regexp.MustCompile(`(?m)^npm (error|ERR!) (path .*node_modules.*|[A-Z].*)$`),
		regexp.MustCompile(`(?mi)^.*\berror\b.*$`),
	}
	toolPrefix = regexp.MustCompile(`^(npm (error|ERR!)( notarget| 404| network)?|ERROR:|error|/bin/sh: (\d+|line \d+): (eval: )?)\s*`)
)

// tellingLine picks from a failed tool's output the line that a person would point at.
func tellingLine(output string) string {
	const longest = 300
	output = strings.TrimSpace(prose.Plain(output))
	line := output[strings.LastIndexByte(output, '\n')+1:]
	for _, pattern := range tellingLines {
		if found := pattern.FindString(output); found != "" {
			line = found
			break
		}
	}
	line = toolPrefix.ReplaceAllString(strings.TrimSpace(line), "")
	if _, addon, ok := strings.Cut(line, "/node_modules/"); ok && strings.HasPrefix(line, "path ") {
		line = "the install script of " + addon + " failed"
	}
	return strings.TrimRight(prose.Cut(line, longest), ".?!")
}
