package proc

import (
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
)

// shortestSecret keeps a setting such as REPROBE_WORKERS=2 from taking every
// variable with a 2 in it along.
const shortestSecret = 8

var (
	// ownNames are Reprobe's settings and the tokens that CI systems hand to a job.
	ownNames = regexp.MustCompile(`^(REPROBE_.*|(GITHUB|GH|GH_ENTERPRISE|GITHUB_ENTERPRISE|GITLAB)_TOKEN|INPUT_.*TOKEN|` +
		`ACTIONS_.*TOKEN|CI_JOB_(TOKEN|JWT.*)|CI_(REGISTRY|DEPLOY|DEPENDENCY_PROXY)_PASSWORD|CI_REPOSITORY_URL|` +
		`SYSTEM_ACCESSTOKEN|BUILDKITE_AGENT_ACCESS_TOKEN|CIRCLE_OIDC_TOKEN.*|BITBUCKET_STEP_OIDC_TOKEN)$`)
	// jobControls are files through which a process can steer the later steps of a GitHub job.
	jobControls = regexp.MustCompile(`^GITHUB_(ENV|PATH|OUTPUT|STATE|STEP_SUMMARY)$`)
	secretNames = regexp.MustCompile(`TOKEN|KEY|SECRET|PASSWORD|JWT|DATABASE|WEBHOOK|REPOSITORY_URL`)
	// toolNames are what runtimes, compilers and installers need to find their files and registries.
	toolNames = regexp.MustCompile(`(?i)^(PATH|HOME|USER|LOGNAME|LANG|LANGUAGE|LC_.*|TZ|TMPDIR|` +
		`(HTTPS?|ALL|NO)_PROXY|SSL_CERT_(FILE|DIR)|(REQUESTS|CURL)_CA_BUNDLE|NODE_EXTRA_CA_CERTS|GIT_SSL_CAINFO|` +
		`(NPM_CONFIG|YARN|PNPM|COREPACK|PIP|UV|PYENV|NVM|VOLTA|ASDF|MISE)_.*|(RUSTUP|CARGO)_HOME|` +
		`CC|CXX|(C|CXX|CPP|LD|MAKE)FLAGS|PKG_CONFIG_PATH|LD_LIBRARY_PATH|SDKROOT)$`)
	// runtimeNames steer a runtime, a server or a version manager, in ways that a user's own shell may rely on.
	runtimeNames = regexp.MustCompile(`^(SHELL|TERM|CI|DEBUG|XDG_\w+_(HOME|DIRS)|NODE_(ENV|OPTIONS|PATH)|PYTHON\w+|VIRTUAL_ENV|CONDA_PREFIX|` +
		`DJANGO_SETTINGS_MODULE|FLASK_(APP|ENV|DEBUG)|(UVICORN|GUNICORN|TS_NODE|PRISMA|FNM|NODENV|POETRY|PIPENV|NIX|DYLD)_\w+|` +
		`(PLAYWRIGHT|PUPPETEER)_\w*(PATH|DIR|DOWNLOAD)|JAVA_HOME|OPENSSL_CONF|LOCALE_ARCHIVE|CPATH|LIBRARY_PATH|GIT_SSH(_COMMAND)?)$`)
)

// RuntimeNeeds says whether runtimes or installers read the variable, though no app names it.
func RuntimeNeeds(name string) bool {
	return toolNames.MatchString(name) || runtimeNames.MatchString(name)
}

// Environment is this process's environment without Reprobe's own credentials,
// under whatever name they stand. If isolated, it holds only what runtimes and
// installers need.
func Environment(isolated bool) []string { return scrub(os.Environ(), isolated) }

func scrub(env []string, isolated bool) []string {
	secrets := credentials(env)
	return slices.DeleteFunc(slices.Clone(env), func(variable string) bool {
		name, value, _ := strings.Cut(variable, "=")
		return ownNames.MatchString(name) || jobControls.MatchString(name) ||
			holdsAny(value, secrets) || isolated && !toolNames.MatchString(name)
	})
}

// credentials are the values of Reprobe's own variables that could open a door.
// Folders, addresses and counts are not: an app may well share those.
func credentials(env []string) []string {
	var secrets []string
	for _, variable := range env {
		name, value, _ := strings.Cut(variable, "=")
		if !ownNames.MatchString(name) || value == "" {
			continue
		}
		address, err := url.Parse(value)
		if secretNames.MatchString(name) || err == nil && address.User != nil {
			secrets = append(secrets, value)
		}
	}
	return secrets
}

func holdsAny(value string, secrets []string) bool {
	return slices.ContainsFunc(secrets, func(secret string) bool {
		return value == secret || len(secret) >= shortestSecret && strings.Contains(value, secret)
	})
}

func lookup(env []string, name string) string {
	for _, variable := range slices.Backward(env) {
		if value, ok := strings.CutPrefix(variable, name+"="); ok {
			return value
		}
	}
	return ""
}
