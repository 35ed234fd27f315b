// Package engine runs an app through the whole loop: copy, boot, routes, explore,
// reproduce, propose, review, verify, report.
package engine

import (
	"reprobe/engine/check/expect"
	"reprobe/engine/repair"
	"reprobe/engine/report"
	"reprobe/engine/verify"
)

// DefaultMinCoverage is the share of its routes that an app must have had probed to be healthy.
const DefaultMinCoverage = 50.0

// Options says how to run. The zero value repairs the first crash that it can.
type Options struct {
	NoFix  bool
	FixAll bool
	// NoEdges sends no value that is wrong on purpose, and ReadOnly nothing but GET.
	NoEdges, ReadOnly bool
	// MinCoverage is the share of the routes, in percent, under which a run is inconclusive. Nil means DefaultMinCoverage.
	MinCoverage *float64

	// Model is asked for a patch where no strategy has one that holds, and reviews every patch.
	Model repair.ModelSettings

	// CacheDir keeps installed dependencies; empty means the user's cache folder.
	CacheDir string
	// Hidden lists folders and files that the app and its install scripts must not reach.
	Hidden []string
	// HiddenPorts lists TCP ports that they must not connect to.
	HiddenPorts []int
	// Isolated keeps this process's environment from the app and from ${NAME}
	// in its config, all but what installers and runtimes need. A server sets it.
	Isolated bool
	// Secrets are given to the app and to ${NAME} as environment, and masked in all output.
	Secrets map[string]string
	// Config is YAML in the format of config.yaml, laid over the app's own file.
	Config []byte
	// Expectations is a file in the format of expectations.json. The app's own
	// file wins on the same request.
	Expectations []byte
	// Recheck lists requests that crashed in earlier runs, to be replayed on the unpatched code.
	Recheck []report.Recheck
	// Draft asks for Result.Drafts, at the price of some more boots.
	Draft bool
}

// Result is all that a run leaves.
type Result struct {
	Report *report.Report
	// Proof holds exactly when Report.PatchVerified is set.
	Proof verify.Proof
	// Log is what the app and its installers printed, bounded and masked.
	Log string
	// Drafts are proposed expectations for the routes that have none.
	Drafts []expect.Draft
	// Recordings are the answers to what is declared.
	Recordings []expect.Recording
	// Expectations is the app's own expectations file.
	Expectations expect.Source
}
