package web

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"reprobe/engine/config"
	"reprobe/engine/report"
	"reprobe/store"
	"reprobe/web/ui"
)

type settingsData struct {
	project        *store.Project
	manages, admin bool
	access         projectAccess
	secrets        map[string]time.Time
	// delivery is nil when no recent announcement is known.
	delivery *store.Delivery
	pushURL  string
	// unreadable names the secrets that were stored under another key.
	unreadable []string
	form       formState
}

func (d settingsData) has(secret string) bool { return !d.secrets[secret].IsZero() }

func (d settingsData) variables() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(d.secrets)), func(name string) bool { return strings.HasPrefix(name, ":") })
}

func (d settingsData) action(section string) string { return settingsPath(d.project, "/"+section) }

func settingsPath(project *store.Project, rest string) string {
	return fmt.Sprintf("/projects/%d/settings%s", project.ID, rest)
}

func (s *Server) settingsPage(c echo.Context) error { return s.showSettings(c, nil) }

func (s *Server) showSettings(c echo.Context, failure error) (err error) {
	ctx, project := contextOf(c), projectOf(c)
	data := settingsData{
		project: project, manages: mayManage(c), admin: userOf(c).Role == store.Admin,
		pushURL: s.absoluteURL(c, fmt.Sprintf("/api/v1/projects/%d/push", project.ID)),
	}
	if data.form, err = formAfter(c, failure); err != nil {
		return err
	}
	if data.secrets, err = s.store.SecretNames(ctx, project.ID); err != nil {
		return err
	}
	if data.delivery, err = unlessAbsent(s.store.LastDelivery(ctx, project.ID)); err != nil {
		return err
	}
	if data.unreadable, err = s.store.UnreadableSecrets(ctx, project.ID); err != nil {
		return err
	}
	if data.access, err = s.projectAccessOf(c); err != nil {
		return err
	}
	return render(c, data.form.status(), settingsView(data))
}

// setting makes the handler of one form of the page. save says what it did.
func (s *Server) setting(save func(echo.Context, *store.Project) (string, error)) echo.HandlerFunc {
	return func(c echo.Context) error {
		said, err := save(c, projectOf(c))
		if err != nil {
			return s.showSettings(c, err)
		}
		return s.done(c, settingsPath(projectOf(c), ""), said)
	}
}

func (s *Server) saveRunSettings(c echo.Context, project *store.Project) (string, error) {
	if err := s.store.SetSchedule(contextOf(c), project.ID, c.FormValue("schedule")); err != nil {
		return "", err
	}
	return "The settings for runs are saved.", s.store.SetEdges(contextOf(c), project.ID, c.FormValue("edges") == "on")
}

func (s *Server) saveSource(c echo.Context, project *store.Project) (_ string, err error) {
	location := postedLocation(c)
	if location.Source != project.Source {
		if location.Source, err = store.ResolveSource(location.Source, s.options.DataDir); err != nil {
			return "", err
		}
	}
	return "The source is saved.", s.store.MoveProject(contextOf(c), project.ID, location)
}

// configVersion tells whether a config has changed since its form was shown.
func configVersion(text string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(text))) }

func (s *Server) saveConfig(c echo.Context, project *store.Project) (string, error) {
	text := strings.ReplaceAll(c.FormValue("config"), "\r\n", "\n")
	return "The config is saved, and applies from the next run.", s.store.EditConfig(
		contextOf(c),
		project.ID,
		nil,
		func(stored string) (string, error) {
			if stored != text && configVersion(stored) != c.FormValue("version") {
				return "", &store.Invalid{
					Field:   "config",
					Message: "Somebody changed the config while you edited it. Open the settings in another tab to see theirs, or save again to replace it.",
				}
			}
			return text, checkOverlay("config", text)
		},
	)
}

func checkOverlay(field, text string) error {
	err := config.Check([]byte(text))
	if fault, ok := errors.AsType[*report.InputError](err); ok {
		message := fault.Err.Error()
		if field == "config" && fault.Line > 0 {
			message = fmt.Sprintf("Line %d: %s", fault.Line, message)
		}
		return &store.Invalid{Field: field, Message: message}
	}
	return err
}

func (s *Server) saveVariable(c echo.Context, project *store.Project) (string, error) {
	// A browser sends a text area's line ends as CRLF, and a pasted value often brings a last one along.
	value := strings.TrimRight(strings.ReplaceAll(c.FormValue("value"), "\r\n", "\n"), "\n")
	return "The variable is stored.", s.store.SetVariable(contextOf(c), project.ID, c.FormValue("variable"), value)
}

func (s *Server) saveWebhook(c echo.Context, project *store.Project) (string, error) {
	if err := s.store.SetWebhook(contextOf(c), project.ID, c.FormValue("webhook")); err != nil {
		return "", err
	}
	return "The webhook is stored, and a test message is on its way.", s.store.AnnounceTest(contextOf(c), project)
}

func (s *Server) forgetSecret(c echo.Context, project *store.Project) (string, error) {
	return "It is removed.", s.store.DeleteSecret(contextOf(c), project.ID, c.FormValue("secret"))
}

func (s *Server) pushSecretCreate(c echo.Context) error {
	secret, err := s.store.NewPushSecret(contextOf(c), projectOf(c).ID)
	if err != nil {
		return err
	}
	return s.showOnce(c, settingsPath(projectOf(c), ""), ui.Secret{
		Title: "The push secret", Advice: "Paste it into the webhook's secret at your git host now: it is not shown again.", Value: secret,
	})
}

func (s *Server) projectDelete(c echo.Context) error {
	project := projectOf(c)
	if strings.TrimSpace(c.FormValue("confirm")) != project.Name {
		return s.showSettings(c, &store.Invalid{Field: "confirm", Message: "Type the project's name, " + project.Name + ", to delete it."})
	}
	if err := s.store.DeleteProject(contextOf(c), project.ID); err != nil {
		return err
	}
	return s.done(c, "/", project.Name+" is deleted.")
}
