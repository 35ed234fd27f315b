package launch

import (
	"regexp"
	"strconv"
	"strings"
)

const raisedLimit = 100_000

var rateLimitSetting = regexp.MustCompile(`(RATE_?LIMIT(ER)?|THROTTLER?)_(\w+_)?(MAX|LIMIT|REQUESTS|POINTS)$`)

// raiseRateLimits lifts those that only the example sets. Each time that one is met costs a restart, and a low one ends every scenario.
func (p *Plan) raiseRateLimits() error {
	var raised []string
	for _, v := range parseDotenv(folder{p.app.root, "."}.read(p.example), p.Runner.Getenv) {
		_, isOwners := p.ownersEnv()[v.name]
		limit, _ := strconv.Atoi(v.value)
		if rateLimitSetting.MatchString(v.name) && limit > 0 && limit < raisedLimit && !isOwners && p.valueOf(v.name) == v.value {
			p.redirected[v.name] = strconv.Itoa(raisedLimit)
			p.setenv(v.name, p.redirected[v.name])
			raised = append(raised, v.name)
		}
	}
	if len(raised) == 0 {
		return nil
	}
	p.notef("The example's rate limit was raised in the copy: %s. To keep it, set it under `env` in .reprobe/config.yaml.", strings.Join(raised, ", "))
	return p.guardDatabases()
}
