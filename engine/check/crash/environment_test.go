package crash

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"reprobe/engine/host/witness"
	"reprobe/engine/scenario/execute"
)

func TestTheEnvironmentIsBlamedOnlyForItsOwnFaults(t *testing.T) {
	down := execute.Exchange{Unreachable: []witness.Connection{{Address: "127.0.0.1:6379", State: "failed", Code: "ECONNREFUSED"}}}
	undefined := witness.Error{Type: "TypeError", Message: "Cannot read properties of undefined (reading 'x')"}
	for name, c := range map[string]struct {
		answer execute.Exchange
		thrown witness.Error
		line   string
		want   bool
	}{
		"a missing table":                 {thrown: witness.Error{Type: "OperationalError", Message: "no such table: post"}, want: true},
		"a cause beneath":                 {thrown: witness.Error{Type: "Error", Message: "Failed query", Cause: &witness.Error{Type: "Error", Message: `relation "tasks" does not exist`}}, want: true},
		"an unset variable":               {thrown: witness.Error{Type: "KeyError", Message: "'KEY'"}, line: `os.environ["KEY"]`, want: true},
		"only the answer says so":         {answer: execute.Exchange{Body: []byte(`{"error":"SQLITE_ERROR: no such table: users"}`)}, want: true},
		"a hang while a service is down":  {answer: down, want: true},
		"a client that was never made":    {answer: down, thrown: undefined, line: "db.collection('a')", want: true},
		"a bug while a service is down":   {answer: down, thrown: undefined, line: "order.lines.map(f)"},
		"a full disk":                     {thrown: witness.Error{Type: "OSError", Message: "[Errno 28] No space left on device"}, want: true},
		"a missing file":                  {thrown: witness.Error{Type: "FileNotFoundError", Message: "No such file or directory: 'a.json'"}},
		"a column that the code names":    {thrown: witness.Error{Type: "Error", Message: "SQLITE_ERROR: no such column: page"}},
		"another request's line in a log": {answer: execute.Exchange{Log: "no such table: post"}, thrown: witness.Error{Type: "StopIteration"}},
	} {
		assert.Equal(t, c.want, environmentFault(&c.answer, c.thrown, c.line) != "", name)
	}
}
