package explore

import (
	"regexp"
	"slices"

	"reprobe/engine/scenario"
	"reprobe/engine/scenario/generate"
)

const (
	maxSeededTries = 8
	// admin is the actor for an account that the app comes with, where user is one that Reprobe made.
	admin = "admin"
	// nearby is how far from a password the name of its account may stand.
	nearby = 300
)

var (
	seededPassword = regexp.MustCompile(`(?i)(?:pass(?:word|wd)?\w*|hash\w*|pwd)["']?\s*(?:[:=]>?|\()\s*(?:await\s+)?(?:[\w.]+\(\s*)*b?["'` + "`" +
		`]([^"'` + "`" + `\s]{3,72})["'` + "`" + `]|(?m)^\w*(?:ADMIN|SUPERUSER|SEED|DEMO|ROOT_USER|TEST_USER)\w*PASS\w*=["']?([^\s"']{3,72})`)
	seededName = regexp.MustCompile(`(?i)([\w.+-]+@[\w-]+(?:\.[\w-]+)+)|` +
		`(?:(?:user_?name|login|\bname|\buser)["']?\s*[:=]>?|create_(?:super)?user\()\s*["']([\w.-]{2,40})["']|` +
		`(?m)^\w*(?:ADMIN|SUPERUSER)(?:_USER(?:NAME)?)?=["']?([\w.-]{2,40})["']?$`)
	hashOrTemplate = regexp.MustCompile(`^\$|\$\{|\$.*\$.*\$`)
	aboutRights    = regexp.MustCompile(`(?i)admin|super|root|staff`)
)

// seededLogins finds a password in each text, with the address and the name that stand nearest to it.
func seededLogins(texts []string) []map[string]any {
	var logins []map[string]any
	for _, text := range texts {
		for _, at := range firstOf(seededPassword.FindAllStringSubmatchIndex(text, -1), 20) {
			from := max(at[2], at[4])
			login := map[string]any{"password": text[from:max(at[3], at[5])]}
			if hashOrTemplate.MatchString(scenario.Text(login["password"])) {
				continue
			}
			start, distances := max(at[0]-nearby, 0), map[string]int{}
			around := text[start:min(at[1]+nearby, len(text))]
			for _, name := range seededName.FindAllStringSubmatchIndex(around, -1) {
				kind, first, last := "username", max(name[4], name[6]), max(name[5], name[7])
				if name[2] >= 0 {
					kind, first, last = "email", name[2], name[3]
				}
				// A name comes before its password as a rule, so one that follows counts as further off.
				distance := max(at[0]-start-last, 3*(start+first-at[1]))
				if login[kind] == nil || distance < distances[kind] {
					login[kind], distances[kind] = around[first:last], distance
				}
			}
			isKnown := slices.ContainsFunc(logins, func(other map[string]any) bool { return scenario.Text(other) == scenario.Text(login) })
			if len(login) > 1 && !isKnown {
				logins = append(logins, login)
			}
		}
	}
	slices.SortStableFunc(logins, func(a, b map[string]any) int {
		return rank(!aboutRights.MatchString(scenario.Text(a))) - rank(!aboutRights.MatchString(scenario.Text(b)))
	})
	return logins
}

// useSeededAccount logs in to accounts that the app comes with: as user and other if it has no sign-up, and else for their rights.
func (e *explorer) useSeededAccount(logins, locked []*operation) {
	var names []string
	for _, name := range []string{scenario.User, scenario.Other, admin} {
		if _, defined := e.executor.Actor(name); !defined && (name != admin || len(names) == 0) {
			names = append(names, name)
		}
	}
	if len(logins) == 0 {
		return
	}
	for i, fields := range firstOf(append(e.seeded, seededLogins(e.plan.Seeds())...), maxSeededTries) {
		if len(names) == 0 {
			return
		}
		trial := e.newAccount(e.newName("seeded"), fields)
		e.define(trial, nil, nil, nil)
		working, headers := e.learnLogins(trial, logins, locked)
		if len(working) == 0 {
			continue
		}
		// A password that Reprobe chose is no secret, and a replay needs it.
		if i >= len(e.seeded) {
			e.plan.OnSecret(scenario.Text(trial.values[string(generate.Password)]))
		}
		e.define(e.newAccount(names[0], fields), nil, working, headers)
		switch names[0] {
		case admin:
			e.privileged = append(e.privileged, admin)
		case scenario.User:
			e.mainActor = scenario.User
		}
		names = names[1:]
	}
}

// completeSetUp fills in the form that an app shows on its first run. Every later request rests on that one.
func (e *explorer) completeSetUp() {
	for _, op := range e.withRole(setsUp) {
		// A made-up setting, such as a start date, would stay for the whole run.
		c := &call{as: e.guest(), onlyListed: true, bare: true}
		x := e.do(op, c)
		if !x.Accepted() {
			c = c.again()
			x = e.do(op, c)
		}
		x = e.learn(op, c, x)
		if e.noteAccess(op, x); !x.Accepted() {
			continue
		}
		from, name := sourceOf(x), e.newName("set-up")
		x.Step.Intent.Makes, from.step.Intent.Makes, e.sources[name] = name, name, from
		e.prelude = append(e.prelude, name)
		if op.draft.Has(generate.Password) {
			e.seeded = append(e.seeded, leaves(c.sent.Body))
		}
		clear(e.asked)
		for _, other := range e.operations {
			clear(other.linksFollowed)
		}
		e.readFirst(e.mainActor)
		return
	}
}
