package rules

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"reprobe/engine/audit/rules/internal/folder"
	"reprobe/engine/textfile"
)

var hasWorkflow = rule{
	title:       "There is a GitHub Actions workflow",
	explanation: "Without one, nothing shows that a fresh clone installs, builds and passes its tests.",
	advice:      "Add a workflow under .github/workflows at the top of the repository that installs, builds and tests the app.",
	check:       checkWorkflow,
	fix:         writeWorkflow,
}

const workflowDir = ".github/workflows"

// newWorkflow is where the fix writes, as a path from the audited folder.
func (a *app) newWorkflow() string {
	return path.Join(a.files.Repository.ToTop(), workflowDir, "ci.yml")
}

func checkWorkflow(_ context.Context, a *app) appResult {
	workflows := map[string]func() (string, error){}
	// GitHub looks only at the top of the repository.
	if repository := a.files.Repository; repository.Encloses() {
		for _, name := range repository.List(workflowDir) {
			workflows[name] = func() (string, error) { return textfile.Read(repository.Top, name) }
		}
		if name := a.newWorkflow(); a.files.Changed(name) {
			workflows[name] = func() (string, error) { return a.files.Text(name) }
		}
	} else {
		for _, name := range a.files.Paths() {
			if path.Dir(name) == workflowDir {
				workflows[name] = func() (string, error) { return a.files.Text(name) }
			}
		}
	}
	result := a.lacks("workflow with a trigger and a job with steps in " + workflowDir)
	for _, name := range slices.Sorted(maps.Keys(workflows)) {
		if extension := path.Ext(name); extension != ".yml" && extension != ".yaml" {
			continue
		}
		text, err := workflows[name]()
		var workflow *textfile.Node
		if err == nil {
			workflow, err = textfile.ParseYAML(name, text)
		}
		if err != nil {
			result = cannotTell(fmt.Errorf("%s does not parse", name))
		} else if jobs := workflow.Get("jobs"); workflow.Get("on") != nil && jobs != nil && slices.ContainsFunc(jobs.Items, doesSomething) {
			return appResult{}
		}
	}
	return result
}

func doesSomething(job *textfile.Node) bool {
	steps, condition := job.Get("steps"), job.Get("if")
	return (job.Get("uses") != nil || steps != nil && len(steps.Items) > 0) && (condition == nil || condition.Text != "false")
}

func writeWorkflow(d *draft, _ []finding) error {
	if d.files.Repository.Encloses() && d.files.OnDisk(d.newWorkflow()) {
		return leave("%s exists, and is not what the rule asks for", d.newWorkflow())
	}
	var text strings.Builder
	text.WriteString("name: CI\n\non: [push, pull_request]\n\npermissions:\n  contents: read\n\njobs:\n")
	done := map[string]bool{}
	for _, a := range d.apps {
		if !done[a.dir] {
			done[a.dir] = true
			text.WriteString(a.workflowJob(len(done)))
		}
	}
	return d.create(d.newWorkflow(), text.String())
}

func (a *app) workflowJob(number int) string {
	job := "  check:\n"
	if number > 1 {
		job = fmt.Sprintf("  check-%d:\n", number)
	}
	job += "    runs-on: ubuntu-latest\n"
	if dir := path.Join(a.files.Repository.Prefix(), a.dir); dir != "." {
		job += fmt.Sprintf("    defaults:\n      run:\n        working-directory: %s\n", quoteJSON(dir))
	}
	job += fmt.Sprintf(
		"    steps:\n      - uses: actions/checkout@v5\n      - uses: actions/setup-node@v6\n        with:\n          node-version: %d\n",
		a.nodeLine(),
	)
	tool := a.installer()
	job += "      - run: " + tool.install + "\n"
	for _, script := range []string{"lint", "build", "test"} {
		if command := a.script(script); command != "" && !strings.Contains(command, "no test specified") {
			job += "      - run: " + tool.name + " run " + script + "\n"
		}
	}
	return job
}

// installer is how an app's packages are installed.
type installer struct{ name, lockfile, install string }

func (a *app) installer() installer {
	for _, tool := range []installer{
		{name: "npm", lockfile: "package-lock.json", install: "npm ci"},
		{name: "pnpm", lockfile: "pnpm-lock.yaml", install: "corepack enable && pnpm install --frozen-lockfile"},
		{name: "yarn", lockfile: "yarn.lock", install: "corepack enable && yarn install --frozen-lockfile"},
	} {
		if a.files.Has(a.path(tool.lockfile)) {
			return tool
		}
	}
	return installer{name: "npm", install: "npm install"}
}

// needsWorkspace names a dependency that only the workspace around the app can supply.
func (a *app) needsWorkspace() string {
	for _, section := range []string{"dependencies", "devDependencies"} {
		if listed := a.manifest.Get(section); listed != nil {
			for _, dependency := range listed.Items {
				protocol, _, _ := strings.Cut(dependency.Text, ":")
				if protocol == "workspace" || protocol == "catalog" || strings.HasPrefix(dependency.Text, "file:..") {
					return dependency.Key
				}
			}
		}
	}
	for _, file := range a.code.Own {
		if !folder.Within(a.dir, file.Path) {
			return file.Path
		}
	}
	return ""
}
