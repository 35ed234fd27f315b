package report

import (
	"encoding/json"
	"io"
	"net/url"
	"slices"
	"strings"
)

// object is a piece of SARIF, whose deep and sparse nesting reads better as literals than as structs.
type object = map[string]any

// WriteSARIF writes a SARIF 2.1.0 log with a result for each problem. What was
// not checked is listed as notifications, so that it raises no alert.
func (d *Digest) WriteSARIF(w io.Writer) error {
	var ids []string
	rules, results, notifications := []object{}, []object{}, []object{}
	for _, p := range d.problems() {
		if !slices.Contains(ids, p.rule.id) {
			ids = append(ids, p.rule.id)
			rules = append(rules, sarifRule(p.rule))
		}
		results = append(results, d.sarifResult(p, slices.Index(ids, p.rule.id)))
	}
	notifications = append(notifications, object{"level": "note", "message": sarifMessage(d.summary())})
	for _, c := range d.cases {
		if c.state == caseSkipped {
			notifications = append(notifications, object{"level": "note", "message": sarifMessage(flatten(c.name + ": " + c.result + ": " + c.note))})
		}
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(object{
		"$schema": "https://json.schemastore.org/sarif-2.1.0.json",
		"version": "2.1.0",
		"runs": []object{{
			"tool": object{"driver": object{"name": "Reprobe " + d.command, "rules": rules}},
			"invocations": []object{{
				"executionSuccessful":        !d.unfinished,
				"toolExecutionNotifications": notifications,
			}},
			"results":    results,
			"properties": object{"verdict": d.headline},
		}},
	})
}

func sarifRule(rule ciRule) object {
	return object{
		"id":                   rule.id,
		"shortDescription":     sarifMessage(rule.title),
		"fullDescription":      sarifMessage(rule.help),
		"help":                 sarifMessage(rule.help),
		"defaultConfiguration": object{"level": rule.level},
	}
}

func (d *Digest) sarifResult(p problem, ruleIndex int) object {
	result := object{"ruleId": p.rule.id, "ruleIndex": ruleIndex, "level": p.rule.level, "message": sarifMessage(p.text())}
	if file, line := d.locate(p); file != "" {
		result["locations"] = []object{{"physicalLocation": object{
			"artifactLocation": object{"uri": (&url.URL{Path: file}).String(), "uriBaseId": "%SRCROOT%"},
			"region":           object{"startLine": line},
		}}}
	}
	if p.fingerprint != "" {
		result["partialFingerprints"] = object{"reprobe/v1": p.fingerprint}
	}
	if p.detail != "" {
		result["properties"] = object{"detail": p.detail}
	}
	return result
}

// sarifText defuses what SARIF reads as a placeholder or a link.
var sarifText = strings.NewReplacer("{", "{{", "}", "}}", "](", "] (")

func sarifMessage(text string) object { return object{"text": sarifText.Replace(text)} }
