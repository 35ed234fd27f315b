package probe

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"reprobe/engine/config"
)

func TestOnlyAWholeWordChangesData(t *testing.T) {
	for target, want := range map[string]string{
		"/cache/purgeAll": "purge", "/items?action=delete": "delete", "/DB_RESET": "reset", "/user/log-out": "logout",
		"/signOut": "signout", "/APIReset": "reset", "/x?do=%64elete": "delete", "/v2/flush2": "flush",
		"/presets": "", "/dropdowns": "", "/updates?updated_since=1": "", "/clearance": "", "/catalog/outlets": "",
	} {
		assert.Equal(t, want, changingVerb(target), target)
	}
}

func TestExcludeHoldsHoweverAPathIsSpelt(t *testing.T) {
	cfg := config.Config{Exclude: []string{"/debug/*", "/users/{id}/export"}, Allow: []string{"/reports/refresh"}}
	for target, want := range map[string]bool{
		"/debug/heap/dump": false, "/DEBUG/x": false, "//debug/x": false, "/a/../debug/x": false, "/%64ebug/x": false,
		"/users/7/export/?as=csv": false, "/cache/refresh": false,
		"/debugger": true, "/users/7": true, "/reports/refresh": true,
	} {
		assert.Equal(t, want, Allows(cfg, target), target)
	}
}

func TestIDsComeFromLists(t *testing.T) {
	for _, c := range []struct {
		body, parameter string
		ownList         bool
		want            []string
	}{
		{`[{"id": 9007199254740993}]`, "id", true, []string{"9007199254740993"}},
		{`{"meta": {"page": 1}, "data": {"items": [{"_id": "a"}]}}`, "orderId", true, []string{"a"}},
		{`{"posts": [{"id": 1, "slug": "first"}]}`, "slug", true, []string{"first"}},
		{`[{"book_id": 4, "title": "x"}]`, "id", true, []string{"4"}},
		{`[{"bookingid": 4}]`, "id", true, []string{"4"}},
		{`[{"paid": 40, "title": "x"}]`, "id", true, nil},
		{`["kettle", ".."]`, "name", true, []string{"kettle"}},
		{`{"bun": {"cents": 1}, "rye": {"cents": 2}}`, "key", true, []string{"bun", "rye"}},
		{`[{"id": 1, "user_id": 7}]`, "userId", false, []string{"7"}},
		{`[{"id": 1}]`, "userId", false, nil},
		{`{"id": 1, "title": "not a list"}`, "id", true, nil},
		{`[{"id":1},{"id":2},{"id":3},{"id":4},{"id":5},{"id":6},{"id":7,"odd":null}]`, "id", true, []string{"1", "2", "3", "4", "5", "7"}},
	} {
		var got []string
		for _, id := range idsIn([]byte(c.body), c.parameter, c.ownList) {
			got = append(got, id.value)
		}
		assert.Equal(t, c.want, got, c.body)
	}
}
