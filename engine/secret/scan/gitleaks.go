package scan

import (
	"slices"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"
	"github.com/zricethezav/gitleaks/v8/config"
	"github.com/zricethezav/gitleaks/v8/detect"
)

// genericRule is gitleaks' guess from a name and entropy; the others know a vendor's shape.
const genericRule = "generic-api-key"

// shape is one rule of gitleaks. Compiling all of them takes longer than a
// whole audit, so each is compiled when one of its keywords is first seen.
type shape struct {
	id       string
	keywords []string
	detector func() *detect.Detector
}

var shapes = sync.OnceValue(func() []shape {
	var all config.ViperConfig
	if err := toml.Unmarshal([]byte(config.DefaultConfig), &all); err != nil {
		panic("the rules built into gitleaks do not parse: " + err.Error())
	}
	allowed := sync.OnceValue(func() []*config.Allowlist {
		//nolint:staticcheck // The rules built into gitleaks still use the old key.
		return translate(config.ViperConfig{AllowList: all.AllowList, Allowlists: all.Allowlists}).Allowlists
	})
	var list []shape
	for i, rule := range all.Rules {
		if rule.Regex == "" {
			continue
		}
		// A rule without keywords gets the empty one, which stands in every text.
		keywords := strings.Split(strings.ToLower(strings.Join(rule.Keywords, "\n")), "\n")
		list = append(list, shape{rule.ID, keywords, sync.OnceValue(func() *detect.Detector {
			one := translate(config.ViperConfig{Rules: all.Rules[i : i+1]})
			one.Allowlists = allowed()
			detector := detect.NewDetector(one)
			// A comment satisfies no rule; an owner who accepts a finding waives it.
			detector.IgnoreGitleaksAllow = true
			return detector
		})})
	}
	return list
})

func translate(source config.ViperConfig) config.Config {
	translated, err := source.Translate()
	if err != nil {
		panic("a rule built into gitleaks does not compile: " + err.Error())
	}
	return translated
}

// byGitleaks runs the rules whose keywords stand in the text.
func byGitleaks(name, text string, guess bool) []match {
	var found []match
	lower := strings.ToLower(text)
	for _, s := range shapes() {
		// Documents and tests are full of sample JWTs.
		if (s.id == genericRule || s.id == "jwt") && !guess ||
			!slices.ContainsFunc(s.keywords, func(k string) bool { return strings.Contains(lower, k) }) {
			continue
		}
		//nolint:staticcheck // Detect takes no other type in this version of gitleaks.
		for _, finding := range s.detector().Detect(detect.Fragment{Raw: text, FilePath: name}) {
			if s.id != genericRule {
				found = slices.Insert(found, 0, match{s.id, finding.Secret})
			} else if !IsPlaceholder(finding.Secret) && !isCode(name, text, finding.Secret) {
				found = append(found, match{s.id, finding.Secret})
			}
		}
	}
	return found
}

// isCode recognises a name such as config.oauth2Secret where gitleaks expects a value.
func isCode(name, text, value string) bool {
	before, _, _ := strings.Cut(text, value)
	return isScript(name) && !strings.ContainsAny(before, "\"'`") && !strings.Contains(before, "//")
}
