package launch

import "reprobe/engine/host/proc"

// inheritedEnv is the part of Reprobe's own environment that the app and its installers get.
func (p *Plan) inheritedEnv() []string { return proc.Environment(p.options.Isolated) }
