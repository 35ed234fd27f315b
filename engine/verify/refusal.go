package verify

import (
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/check/crash"
	"reprobe/engine/report"
	"reprobe/engine/scenario/execute"
	"reprobe/engine/source/routes"
)

var (
	undefinedName = regexp.MustCompile(`^(ReferenceError|NameError|UnboundLocalError)$`)
	missingFile   = regexp.MustCompile(`ENOENT|FileNotFound`)
)

// blamesTheClient refuses a 4xx for a fault that is the app's own.
func (t *trial) blamesTheClient(f crash.Finding, a *execute.Exchange) string {
	if a.Status/100 != 4 || a.RefusesLogin() || answeredTwice(f) {
		return ""
	}
	if undefinedName.MatchString(f.Error.Type) && !a.Step.Intent.Varied && t.gainsFallback() && t.stillNames(f) {
		return "the request is turned away for a mistake in the code: " + f.Error.Title()
	}
	if !a.Sent.Reads() || !crash.IsCodeError(f.Error) || missingFile.MatchString(f.Error.Title()) {
		return ""
	}
	takesMore := slices.ContainsFunc(routeNamed(t.Declared, f.Crash.Route).Params, func(p routes.Param) bool { return p.In != routes.InPath })
	denies := a.Status == http.StatusNotFound || a.Status == http.StatusGone || !takesMore && a.Target() == a.Sent.Path() && len(a.Trace.Reads) == 0
	if denies && t.namesLiveRecord(f, a) {
		return "the app itself lists or made that record"
	}
	return ""
}

// stillNames says that the line which used an undefined name is as it was.
func (t *trial) stillNames(f crash.Finding) bool {
	i := slices.IndexFunc(f.Crash.Frames, func(frame report.Frame) bool { return frame.App })
	if i < 0 {
		return false
	}
	frame := f.Crash.Frames[i]
	before, after := t.Project.File(frame.File), t.examiner.Project.File(frame.File)
	if before == nil || after == nil {
		return false
	}
	line, _, _ := strings.Cut(string(before.Source[before.LineStart(frame.Line):]), "\n")
	return strings.Contains(string(after.Source), strings.TrimSpace(line))
}

// namesLiveRecord says that a path ends in the id of a record which the scenario made, or which the list above it shows.
func (t *trial) namesLiveRecord(f crash.Finding, a *execute.Exchange) bool {
	if !strings.HasPrefix(path.Base(f.Crash.Route), ":") {
		return false
	}
	list, id := path.Dir(a.Sent.Path()), path.Base(a.Sent.Path())
	isMade := false
	for _, x := range earlierThan(a) {
		if removes(x.Step) && (strings.HasPrefix(x.Sent.Path()+"/", a.Sent.Path()+"/") || endedAccount(a)) {
			return false
		}
		isMade = isMade ||
			x.Accepted() && x.Sent.Method == "POST" && strings.TrimRight(x.Sent.Path(), "/") == list && strings.HasSuffix(a.Step.Path(), "}}")
	}
	return isMade || a.Step.Intent.Existing && slices.ContainsFunc(t.Reads, func(x *execute.Exchange) bool {
		return x.Accepted() && strings.TrimRight(x.Sent.Path(), "/") == list && hasWord(string(x.Body), id)
	})
}

// refusedEarlier gives the write that led to the crash, if the patched app turns it away.
func refusedEarlier(f crash.Finding, last *execute.Exchange) *execute.Exchange {
	before := f.Exchange.Transcript.Exchanges
	for i, x := range earlierThan(last) {
		wasRefused := i < len(before) && before[i].Step.Key() == x.Step.Key() && isRefusal(before[i])
		if !x.Sent.Reads() && isRefusal(x) && !x.RefusesLogin() && !wasRefused {
			return x
		}
	}
	return nil
}
