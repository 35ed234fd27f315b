package workspace

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"time"

	"reprobe/engine/host/proc"
	"reprobe/engine/report"
)

// CloneOptions names a repository, and how to get into it.
type CloneOptions struct {
	URL string
	// Branch is a branch or a tag. Empty means the default branch.
	Branch string
	// AlsoRef is one more ref to fetch, such as that of a pull request.
	AlsoRef string
	// Username and Token sign in over HTTP. Most hosts take any username with a token.
	Username string
	Token    string
}

const cloneTimeout = 10 * time.Minute

// cloneable leaves out options and the transports, such as ext::, that run a command.
var cloneable = regexp.MustCompile(`^((https?|ssh|git)://[^-/]|file:///|/|(\w[\w.-]*@)?\w[\w.-]*:([^:/-]|/[^/]))[^\x00-\x1f]*$`)

// Clone fetches a repository into a new or empty folder, with the whole history,
// since the audit searches that for credentials.
// Credentials, also those in the URL, appear in no command line, file or error.
// What git or we refuse is a *report.InputError.
func Clone(ctx context.Context, o CloneOptions, into string) error {
	o, err := o.checked()
	if err != nil {
		return &report.InputError{Err: err}
	}
	arguments := []string{"git", "clone", "--quiet", "--no-local"}
	if o.Branch != "" {
		arguments = append(arguments, "--branch="+o.Branch)
	}
	if o.AlsoRef != "" {
		arguments = append(arguments, "--config=remote.origin.fetch=+"+o.AlsoRef+":refs/reprobe/also")
	}
	env := []string{"GIT_TERMINAL_PROMPT=0", "GIT_ALLOW_PROTOCOL=http:https:ssh:git:file", "LC_ALL=C"}
	hide := strings.NewReplacer()
	if o.Token != "" {
		basic := base64.StdEncoding.EncodeToString([]byte(cmp.Or(o.Username, "x-access-token") + ":" + o.Token))
		hide = strings.NewReplacer(basic, "***", o.Token, "***")
		// git would send the header on to wherever a redirect leads.
		env = append(env, "GIT_CONFIG_COUNT=2",
			"GIT_CONFIG_KEY_0=http.extraHeader", "GIT_CONFIG_VALUE_0=Authorization: Basic "+basic,
			"GIT_CONFIG_KEY_1=http.followRedirects", "GIT_CONFIG_VALUE_1=false")
	}

	bounded, cancel := context.WithTimeout(ctx, cloneTimeout)
	defer cancel()
	runner := proc.Runner{Env: gitEnvironment()}
	err = runner.Run(bounded, proc.Command{Shell: proc.Quote(append(arguments, "--", o.URL, into)...), Env: env})
	var refusal *proc.ExitError
	switch {
	case errors.As(err, &refusal):
		return &report.InputError{Err: fmt.Errorf("cannot clone %s: %s", o.URL, hide.Replace(cloneFailure(refusal.Output)))}
	case err != nil && ctx.Err() == nil && bounded.Err() != nil:
		return fmt.Errorf("cloning %s took more than %s", o.URL, cloneTimeout)
	}
	return err
}

// checked moves credentials out of the URL. Its errors do not repeat the URL, which may hold some.
func (o CloneOptions) checked() (CloneOptions, error) {
	if !cloneable.MatchString(o.URL) {
		return o, errors.New("a repository is named by an https, http, ssh, git or file URL, or as user@host:path")
	}
	if !strings.HasPrefix(o.URL, "http://") && !strings.HasPrefix(o.URL, "https://") {
		return o, nil
	}
	address, err := url.Parse(o.URL)
	if err != nil {
		return o, errors.New("the repository's URL is malformed")
	}
	if password, given := address.User.Password(); given && o.Token == "" {
		o.Username, o.Token = address.User.Username(), password
	} else if o.Token == "" {
		o.Token = address.User.Username()
	} else {
		o.Username = cmp.Or(o.Username, address.User.Username())
	}
	address.User = nil
	o.URL = address.String()
	return o, nil
}

func cloneFailure(output string) string {
	if strings.Contains(output, "could not read Username") {
		return "the host wants credentials, or refused those given"
	}
	return strings.Join(strings.Fields(strings.ReplaceAll(output, "fatal: ", "")), " ")
}
