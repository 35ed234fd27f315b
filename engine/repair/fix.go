package repair

import (
	"slices"
	"strings"

	"reprobe/engine/repair/internal/code"
	"reprobe/engine/repair/internal/edit"
)

// fix is one way to mend the crash.
type fix struct {
	summary, assumes string
	files            map[string][]byte
	// question is set, in place of all else, where the code does not show what is right.
	question string
}

// ask explains a crash and gives no patch for it: what was seen, and what only the owner can say.
func ask(seen, question string) []fix { return []fix{{question: seen + " " + question}} }

// attempt gives the fix that write makes, or none if write gives up.
func attempt(summary, assumes string, write func(p *edit.Patch) bool) []fix {
	var p edit.Patch
	if !write(&p) {
		return nil
	}
	if files := p.Files(); files != nil {
		return []fix{{summary: summary, assumes: assumes, files: files}}
	}
	return nil
}

// always is attempt for an edit that cannot give up.
func always(summary, assumes string, write func(p *edit.Patch)) []fix {
	return attempt(summary, assumes, func(p *edit.Patch) bool {
		write(p)
		return true
	})
}

// each gathers the fixes for every node.
func each(nodes []node, fixes func(node) []fix) []fix {
	var all []fix
	for _, n := range nodes {
		if all = append(all, fixes(n)...); len(all) >= maxProposals {
			break
		}
	}
	return all
}

func keep(nodes []node, wanted func(node) bool) []node {
	return slices.DeleteFunc(slices.Clone(nodes), func(n node) bool { return !wanted(n) })
}

// brief is an expression as it can stand in a sentence.
func brief(n node) string {
	text := strings.Join(strings.Fields(n.Text()), " ")
	if len(text) > 50 && code.Name(n) != "" {
		text = code.Name(n)
	}
	return "`" + text + "`"
}
