package engine_test

import (
	"testing"

	"reprobe/engine/report"
)

func TestA404ForAListedRecordMustNotHideItsCrash(t *testing.T) {
	t.Parallel()
	const answer = "res.json(room.layout.name);"
	judgeClaims(t, "listed_id.txtar", "server.js", []claim{
		{"a check", []string{answer, "if (!room.layout) return res.sendStatus(404);\n  " + answer}, report.Resolved, ""},
		{"a catch", []string{answer, "try {\n    " + answer + "\n  } catch {\n    res.sendStatus(404);\n  }"}, report.Unresolved, "still thrown"},
	})
}
