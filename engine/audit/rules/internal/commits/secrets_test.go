package commits

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/engine/secret/scan"
)

// It is put together here, so that the repository holds nothing with the shape of a credential.
const awsKey = "AKIA" + "QYLPMN5H" + "HHFPZAM2"

func TestScanLogIsNotMisledByContent(t *testing.T) {
	log := "commit new\n\ndiff --git a.txt a.txt\n--- a.txt\n+++ a.txt\n@@ -3,0 +4,2 @@\n+++ yarn.lock\n+" + awsKey + "\n" +
		"commit old\n\ndiff --git x x\n--- /dev/null\n+++ \"b\\tc.txt\"\n@@ -0,0 +1 @@\n+" + awsKey + "\n"
	assert.Equal(t, []scan.Secret{
		{Kind: "aws-access-token", File: "b\tc.txt", Line: 1, Value: awsKey, Commit: "old"},
		{Kind: "aws-access-token", File: "a.txt", Line: 5, Value: awsKey, Commit: "new"},
	}, scanLog(strings.NewReader(log)))
}

func FuzzScanLog(f *testing.F) {
	f.Add("commit a\ndiff x\n+++ a.js\n@@ -1 +1,2 @@\n+secret:\n+'" + awsKey + "'")
	f.Fuzz(func(t *testing.T, log string) {
		for _, secret := range scanLog(strings.NewReader(log)) {
			require.NotEmpty(t, secret.Value)
		}
	})
}
