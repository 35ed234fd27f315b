package config

import "strings"

func (d *decoder) accepted(n *node) map[string]string {
	reasons := d.textMap(n)
	for _, member := range d.Members(n) {
		if strings.TrimSpace(reasons[member.Key]) == "" {
			d.Failf(member, "say why the change %s is intended", member.Key)
		}
	}
	return reasons
}
