package audit

import (
	"context"
	"fmt"
	"slices"

	"reprobe/engine"
	"reprobe/engine/audit/rules"
	"reprobe/engine/config"
	"reprobe/engine/report"
)

// askApps boots each app whose source leaves a rule open, and lets it decide. The notes say what came of that.
func askApps(ctx context.Context, dir string, project *rules.Project, settings config.Config, o Options) (*rules.Project, []string, error) {
	questions := project.Questions(ctx, o.Only)
	apps := slices.DeleteFunc(project.Apps(), func(app report.AuditApp) bool { return app.Stack != rules.Express })
	var answers []rules.Answer
	var notes []string
	for _, app := range apps {
		own := slices.DeleteFunc(slices.Clone(questions), func(q rules.Question) bool { return q.Dir != app.Dir })
		if len(own) == 0 || settings.Dir != "" && settings.Dir != app.Dir && len(apps) > 1 {
			continue
		}
		target := appAnswers{Dir: app.Dir, Pointed: settings.Dir == "" && (settings.Start == "" || len(apps) > 1)}
		o.step("Booting %s, for what its source leaves open", target.name())
		cause, err := engine.Try(ctx, dir, target.options(o.Engine), func(trial engine.Trial) error {
			for _, question := range own {
				seen, err := experiments[question.RuleID](ctx, trial, question)
				switch {
				case err != nil:
					return err
				case seen.result == broke, seen.result == held && question.CanPass:
					answers = append(answers, rules.Answer{Question: question, Holds: seen.result == held, Seen: seen.text})
					notes = append(notes, fmt.Sprintf("%s was decided by running %s: %s.", question.RuleID, target.name(), seen.text))
				default:
					notes = append(notes, fmt.Sprintf("Running %s did not settle %s: %s.", target.name(), question.RuleID, seen.text))
				}
			}
			return nil
		})
		if err != nil {
			return nil, nil, err
		}
		if cause != "" {
			notes = append(notes, fmt.Sprintf("What the source leaves open could not be tried on %s. %s", target.name(), cause))
		}
	}
	if len(answers) == 0 {
		return project, notes, nil
	}
	return project.Answered(answers), notes, nil
}
