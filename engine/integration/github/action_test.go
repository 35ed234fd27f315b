package github

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v4"

	"reprobe/engine/report"
)

// recorder stands in for the binary: it notes how it was called, and leaves prepared results.
const recorder = `#!/bin/sh
printf '%s\n' "$@" "token=$GITHUB_TOKEN" >"$RUNNER_TEMP/called"
echo '::error::printed by the app'
cp "$RUNNER_TEMP"/prepared/* "${2#--out=}" 2>/dev/null && echo '::error::a crash' >"${6#--annotations=}"
exit "$EXIT"
`

var expression = regexp.MustCompile(`\$\{\{ (.*) \}\}`)

// actionRun is what the shell steps of action.yml did.
type actionRun struct {
	code                 int
	log, called, summary string
	values               map[string]string
}

// runAction runs the steps that need no GitHub, with the recorder on PATH.
func runAction(t *testing.T, exit int, result *report.Report, inputs map[string]string) actionRun {
	var action struct {
		Inputs map[string]struct{ Default string }
		Runs   struct {
			Steps []struct {
				ID, If, Run string
				Env         map[string]string
			}
		}
	}
	root, err := filepath.Abs("../../..")
	require.NoError(t, err)
	require.NoError(t, yaml.Unmarshal([]byte(contents(root, "action.yml")), &action))
	temp := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(temp, "reprobe"), []byte(recorder), 0o755))
	prepareResults(t, filepath.Join(temp, "prepared"), result)

	run := actionRun{values: map[string]string{}}
	for name, input := range action.Inputs {
		run.values["inputs."+name] = input.Default
	}
	for name, value := range inputs {
		run.values["inputs."+name] = value
	}
	run.values["inputs.github-token"] = cmp.Or(inputs["github-token"], "the job's")
	run.values["github.event_name == 'pull_request' && github.event.pull_request.base.sha || ''"] = inputs["event base"]
	run.values["github.event.pull_request.head.sha"] = inputs["event head"]
	for _, step := range action.Runs.Steps {
		require.NotContains(t, step.Run, "${{", "an input must never be pasted into a script")
		if step.Run == "" || step.If != "" || run.code != 0 {
			continue
		}
		cmd := exec.Command("bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step.Run)
		cmd.Dir, cmd.Env = temp, []string{
			"PATH=" + temp + ":" + os.Getenv("PATH"), "RUNNER_TEMP=" + temp, "GITHUB_ACTION_PATH=" + root,
			"GITHUB_OUTPUT=" + step.ID, "GITHUB_STEP_SUMMARY=summary", fmt.Sprint("EXIT=", exit),
		}
		for name, value := range step.Env {
			resolved, known := run.values[expression.FindStringSubmatch(value)[1]]
			require.True(t, known, value)
			cmd.Env = append(cmd.Env, name+"="+resolved)
		}
		log, _ := cmd.CombinedOutput()
		run.log, run.code = run.log+string(log), cmd.ProcessState.ExitCode()
		for line := range strings.Lines(contents(temp, step.ID)) {
			name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
			run.values["steps."+step.ID+".outputs."+name] = value
		}
	}
	run.called, run.summary = contents(temp, "called"), contents(temp, "summary")
	return run
}

func prepareResults(t *testing.T, dir string, result *report.Report) {
	require.NoError(t, os.Mkdir(dir, 0o700))
	if result != nil {
		var summary bytes.Buffer
		require.NoError(t, result.Digest(report.Place{}).WriteMarkdown(&summary))
		require.NoError(t, os.WriteFile(filepath.Join(dir, "summary.md"), summary.Bytes(), 0o600))
		require.NoError(t, os.WriteFile(filepath.Join(dir, "fix.patch"), []byte(result.Patch), 0o600))
	}
}

func contents(dir, name string) string {
	text, _ := os.ReadFile(filepath.Join(dir, name))
	return string(text)
}

func (r actionRun) output(name string) string { return r.values["steps.run.outputs."+name] }

func TestActionHandsOnTheResult(t *testing.T) {
	result, err := provenRun()
	require.NoError(t, err)
	run := runAction(t, 1, result.Report, nil)
	assert.Equal(t, 1, run.code)
	assert.Equal(t, "fixed", run.output("verdict"))
	assert.Equal(t, result.Report.Patch, contents(run.output("patch"), ""))
	assert.Contains(t, run.summary, result.Report.ScopeText())
	assert.True(t, strings.HasSuffix(run.called, "\n--strict=true\n--\n.\ntoken=\n"), run.called)
	assert.Regexp(t, `^::stop-commands::\w{32}\n::error::printed by the app\n\n::\w{32}::\n::error::a crash\n$`, run.log)
}

func TestActionTakesInputsAsData(t *testing.T) {
	const odd = `my "api" $(echo x); *`
	run := runAction(t, 0, &report.Report{Verdict: report.Healthy}, map[string]string{
		"path": odd, "args": " --edges\r\n\n" + odd + "\n", "strict": "false", "pull-request": "true", "github-token": token,
	})
	assert.Equal(t, []any{0, "healthy", ""}, []any{run.code, run.output("verdict"), run.output("patch")})
	assert.True(
		t,
		strings.HasSuffix(run.called, ".annotations\n--strict=false\n--pull-request\n--edges\n"+odd+"\n--\n"+odd+"\ntoken="+token+"\n"),
		run.called,
	)
}

func TestActionNeverPassesWithoutAResult(t *testing.T) {
	for exit, want := range map[int]int{0: 2, 1: 1, 2: 2, 3: 3} {
		run := runAction(t, exit, nil, nil)
		assert.Equal(t, []any{want, "error"}, []any{run.code, run.output("verdict")})
		assert.Contains(t, run.summary, "did not finish")
	}
	for _, input := range []string{"strict", "pull-request", "command", "binary"} {
		run := runAction(t, 0, nil, map[string]string{input: "perhaps"})
		assert.Equal(t, 2, run.code)
		assert.Contains(t, run.log, input)
		assert.Empty(t, run.called)
	}
}

func TestDocumentedWorkflowPassesActionlint(t *testing.T) {
	actionlint, err := filepath.Abs("../../../.tools/actionlint")
	require.NoError(t, err)
	if _, err := os.Stat(actionlint); err != nil {
		t.Skip("actionlint is not installed; `make setup` does that")
	}
	_, workflow, _ := strings.Cut(contents("../../../docs", "ci.md"), "```yaml\n")
	workflow, _, _ = strings.Cut(workflow, "```")
	// Named as a local action, it has its inputs checked too.
	repository := t.TempDir()
	mustGit(t, repository, "init")
	require.NoError(t, os.MkdirAll(filepath.Join(repository, ".github/workflows"), 0o700))
	for name, text := range map[string]string{
		"action.yml":                    contents("../../..", "action.yml"),
		".github/workflows/reprobe.yml": strings.Replace(workflow, "OWNER/reprobe@main", "./", 1),
	} {
		require.NoError(t, os.WriteFile(filepath.Join(repository, name), []byte(text), 0o600))
	}
	cmd := exec.Command(actionlint)
	cmd.Dir = repository
	output, err := cmd.CombinedOutput()
	assert.NoError(t, err, string(output))
}
