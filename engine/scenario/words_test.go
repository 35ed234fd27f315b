package scenario

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyAWholeWordChangesData(t *testing.T) {
	for target, want := range map[string]string{
		"/cache/purgeAll": "purge", "/items?action=delete": "delete", "/DB_RESET": "reset", "/user/log-out": "logout",
		"/signOut": "signout", "/APIReset": "reset", "/x?do=%64elete": "delete", "/v2/flush2": "flush",
		"/presets": "", "/dropdowns": "", "/updates?updated_since=1": "", "/clearance": "", "/catalog/outlets": "",
	} {
		assert.Equal(t, want, ChangingVerb(target), target)
	}
}
