package bench_test

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"reprobe/engine/report"
)

const expressManifest = `{"private": true, "scripts": {"start": "node server.js"}, "dependencies": {"express": "^4.21.0"}}`

// expressApp gives two folders with the same app, one of them installed, and the paths of its routes.
func expressApp(b *testing.B, routes int, more string) (given, installed string, paths []string) {
	var source strings.Builder
	source.WriteString("const app = require('express')();\n" + more)
	for i := range routes {
		paths = append(paths, fmt.Sprint("/things", i))
		fmt.Fprintf(&source, "app.get('%s', (req, res) => res.json({ id: %d, name: 'thing' }));\n", paths[i], i)
	}
	files := map[string]string{"package.json": expressManifest, "server.js": source.String() + "app.listen(process.env.PORT);\n"}
	given, installed = writeFiles(b, files), writeFiles(b, files)
	execute(b, installed, "npm", "install", "--no-audit", "--no-fund")
	return given, installed, paths
}

func byHand(b *testing.B, dir, start string, boots ...[]string) func() {
	return func() {
		for _, paths := range boots {
			s := serve(b, dir, start)
			for _, path := range paths {
				s.get(b, path)
			}
			s.stop(syscall.SIGKILL)
		}
	}
}

func compareRun(b *testing.B, given, installed string, want report.Verdict, boots ...[]string) {
	reprobe := func() { require.Equal(b, want, runReprobe(b, given, "--read-only", "--edges=false").Verdict) }
	reprobe()
	seconds := sideBySide(15, reprobe, byHand(b, installed, "npm start", boots...), byHand(b, installed, "node server.js", boots...))
	reportMetrics(b, map[string]float64{
		"reprobe-s": seconds[0], "npm-start-s": seconds[1], "times-npm-start": seconds[0] / seconds[1], "times-bare-node": seconds[0] / seconds[2],
	})
}

func BenchmarkHealthyRun(b *testing.B) {
	given, installed, paths := expressApp(b, 200, "")
	compareRun(b, given, installed, report.Healthy, paths)
}

// A proof needs three boots: to find the crash, to replay it alone, and to ask for everything again with the patch.
func BenchmarkVerifiedFix(b *testing.B) {
	given, installed, paths := expressApp(b, 20, `const carts = [{ lines: [1] }, {}];
app.get('/sizes', (req, res) => res.json(carts.map((cart) => cart.lines.length)));
`)
	replays := strings.Fields(strings.Repeat("/sizes ", 10))
	compareRun(b, given, installed, report.Fixed, append(paths, "/sizes"), replays, append(paths, replays...))
}
