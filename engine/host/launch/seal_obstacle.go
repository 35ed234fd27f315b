package launch

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"reprobe/engine/host/seal"
)

// BlameSeal adds to an obstacle what the seal refused on the way to it, with the settings that would help.
func (p *Plan) BlameSeal(o *SetupError, refusals []seal.Refusal) {
	if !p.sealed {
		return
	}
	var outside, local []string
	for _, refusal := range refusals {
		if slices.Contains(o.Blocked, refusal.Address) {
			continue
		}
		if o.Blocked = append(o.Blocked, refusal.Address); refusal.Local {
			local = append(local, refusal.Address)
		} else {
			outside = append(outside, refusal.Address)
		}
	}
	o.Cause = p.Seal.WithNames(o.Cause)
	add := func(clause string) {
		cause, ended := strings.CutSuffix(o.Cause, ".")
		if o.Cause = cause + "; " + clause; ended {
			o.Cause += "."
		}
	}
	if o.Blocked != nil {
		const mostNamed = 5
		add("the seal let no connection through to " + strings.Join(o.Blocked[:min(len(o.Blocked), mostNamed)], ", "))
		o.Help = append(p.networkHelp(outside, local), o.Help...)
	}
	if path := p.RefusedWrite(o.Cause); path != "" {
		add("the seal refused a write to " + path + ", which is outside the copy")
		o.Help = append(o.Help, setting("env: { NAME: ./PATH }", "with the variable that names "+path+", to keep it inside the copy"), liftHelp)
	}
	o.Help = distinct(o.Help)
}

var liftHelp = setting("network: open", "to lift the seal for a read-only run")

func (p *Plan) networkHelp(outside, local []string) (help []string) {
	hosts := slices.DeleteFunc(slices.Concat(outside, local), func(address string) bool {
		return filepath.IsAbs(address) || strings.HasPrefix(address, "@")
	})
	switch {
	case len(hosts) == 0:
	case p.phase == settingUp:
		help = append(help, "Set-up reaches only the throwaway services. Move a step that downloads something to `build`.")
	case p.Seal.Allows(hosts[0]):
		help = append(help, "Check that "+hosts[0]+" answers from this machine: `allowHosts` names it.")
	default:
		help = append(help, setting(fmt.Sprintf("allowHosts: [%q]", hosts[0]), "if the app may reach that host"))
	}
	if len(outside) > 0 && p.phase != installing {
		stub := fmt.Sprintf(`stubs: [{ url: "%s/*", json: {} }]`, origin(outside[0]))
		help = append(help, setting(stub, "to answer in its place, if it speaks HTTP"))
	}
	return append(help, liftHelp)
}

func origin(address string) string {
	if host, secure := strings.CutSuffix(address, ":443"); secure {
		return "https://" + host
	}
	return "http://" + strings.TrimSuffix(address, ":80")
}
