package repair

import (
	"bytes"
	"cmp"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/tools/txtar"

	"reprobe/engine/config"
	"reprobe/engine/host/launch"
	"reprobe/engine/host/workspace"
	"reprobe/engine/report"
	"reprobe/engine/scenario"
)

// job is one copy of an app and what to send it, as the drivers in testdata/drivers read it.
type job struct {
	Dir      string              `json:"dir"`
	Requests []map[string]string `json:"requests"`
	check    func(statuses []int)
}

var (
	isRunnable     = regexp.MustCompile(`(?m)^run$`)
	promisedStatus = regexp.MustCompile(`^Answer (\d{3})`)
)

// TestPatchesRun runs the first patch for each crash of the fixtures that are marked "run", with the real
// libraries. That is cheap because one process loads all the copies of a fixture's app.
func TestPatchesRun(t *testing.T) {
	eachFixture(t, func(t *testing.T, _ string, archive *txtar.Archive) {
		if !isRunnable.Match(archive.Comment) {
			return
		}
		t.Parallel()
		project := loadApp(t, archive.Files)
		root, command := install(t, project.Root())
		var jobs []job
		add := func(changes workspace.Changes, steps []scenario.Step, check func([]int)) {
			j := job{Dir: filepath.Join(root, "copies", strconv.Itoa(len(jobs))), check: check}
			require.NoError(t, os.CopyFS(j.Dir, os.DirFS(project.Root())))
			for path, content := range changes {
				require.NoError(t, os.WriteFile(filepath.Join(j.Dir, path), content, 0o644))
			}
			for _, step := range steps {
				body, _ := json.Marshal(step.Send)
				if step.Send == nil {
					body = []byte(step.SendText)
				}
				j.Requests = append(j.Requests, map[string]string{"method": step.Method, "path": step.Route, "body": string(body)})
			}
			jobs = append(jobs, j)
		}
		for _, section := range slices.DeleteFunc(slices.Clone(archive.Files), func(f txtar.File) bool { return !isCrash(f) }) {
			problem, _, _ := readProblem(project, section)
			proposals := Propose(problem).Proposals
			if len(proposals) == 0 {
				continue
			}
			steps := slices.Clone(problem.Crash.Steps)
			if len(steps) == 0 {
				steps = append(steps, problem.Sent)
			}
			last := len(steps) - 1
			if problem.Crash.Kind != report.CrashHang {
				add(nil, steps, func(statuses []int) { assert.GreaterOrEqual(t, statuses[last], 500, "unpatched %s", section.Name) })
			}
			for _, failure := range problem.Also {
				steps = append(steps, failure.Sent)
			}
			add(proposals[0].Changes, slices.Concat(steps, problem.Accepted), func(statuses []int) {
				assert.Less(t, slices.Max(statuses), 500, "%s: %v", section.Name, statuses)
				if promised := promisedStatus.FindStringSubmatch(proposals[0].Summary); promised != nil {
					assert.Equal(t, promised[1], strconv.Itoa(statuses[last]), section.Name)
				}
				for _, status := range statuses[len(steps):] {
					assert.Less(t, status, 400, "%s must take what it took before", section.Name)
				}
			})
		}
		for i, statuses := range drive(t, command, jobs) {
			jobs[i].check(statuses)
		}
	})
}

// install gives a folder in which an app's packages can be loaded, and the command that drives its copies.
func install(t *testing.T, source string) (root string, command []string) {
	copied, err := workspace.New(t.Context(), source, workspace.Options{})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, copied.Remove()) })
	plan, err := launch.Prepare(t.Context(), copied, config.Config{}, launch.Options{})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, plan.Close()) })
	driver := "testdata/drivers/drive.js"
	if plan.Python != "" {
		driver = "testdata/drivers/drive.py"
	}
	return copied.Root(), []string{cmp.Or(plan.Python, "node"), driver}
}

func drive(t *testing.T, command []string, jobs []job) (statuses [][]int) {
	input, err := json.Marshal(jobs)
	require.NoError(t, err)
	var log bytes.Buffer
	driver := exec.CommandContext(t.Context(), command[0], command[1:]...)
	driver.Stdin, driver.Stderr = bytes.NewReader(input), &log
	output, err := driver.Output()
	require.NoError(t, err, "%s", log.Bytes()[max(log.Len()-2000, 0):])
	require.NoError(t, json.Unmarshal(output[bytes.LastIndexByte(output, '\n')+1:], &statuses))
	require.Len(t, statuses, len(jobs))
	return statuses
}
