package bench_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const routerFile = `const router = require('express').Router();
const service = require('../services/s%d');

router.get('/', async (req, res) => res.json(await service.list(req.query)));
router.get('/:id', async (req, res) => {
  const row = await service.find(Number(req.params.id));
  if (!row) return res.status(404).json({ error: 'not found' });
  res.json(row);
});
router.post('/', async (req, res) => res.status(201).json(await service.save(req.body)));

module.exports = router;
`

const serviceFunction = `
exports.%s = async function ({ page = 1, sort } = {}) {
  const { rows } = await db.query('select * from things order by $1 offset $2', [sort, Number(page) * 20]);
  return rows.filter((row) => !row.hidden).map((row) => ({ id: row.id, name: row.name.trim() }));
};
`

// largeApp is an Express app in which half of the files are routers and half are services.
func largeApp(b *testing.B, count int) string {
	service := "const db = require('../db');\n"
	for _, name := range []string{"list", "find", "save", "count", "search", "archive", "restore", "export"} {
		service += fmt.Sprintf(serviceFunction, name)
	}
	files := map[string]string{"package.json": expressManifest, "db.js": "module.exports = new (require('pg').Pool)();\n"}
	var server strings.Builder
	server.WriteString("const express = require('express');\nconst app = express();\n")
	for i := range count/2 - 1 {
		fmt.Fprintf(&server, "app.use('/api/v1/r%d', require('./routes/r%[1]d'));\n", i)
		files[fmt.Sprintf("routes/r%d.js", i)], files[fmt.Sprintf("services/s%d.js", i)] = fmt.Sprintf(routerFile, i), service
	}
	files["server.js"] = server.String() + "app.listen(process.env.PORT);\n"
	return writeFiles(b, files)
}

func BenchmarkAuditBesideProdPilot(b *testing.B) {
	dir, tools := largeApp(b, 1000), virtualenv(b, "prodpilot==1.1.0")
	// One round, since it takes the other tool minutes.
	seconds := sideBySide(1,
		func() { require.Contains(b, string(execute(b, dir, binary(b), "audit", dir).stdout), "BLD-001") },
		func() {
			require.Contains(b, string(execute(b, dir, tools+"/prodpilot", "audit", dir).stdout), "BLD-001")
		},
	)
	reportMetrics(b, map[string]float64{"reprobe-s": seconds[0], "prodpilot-s": seconds[1], "times-as-fast": seconds[1] / seconds[0]})
}

func BenchmarkScale(b *testing.B) {
	small, large := largeApp(b, 1000), largeApp(b, 10_000)
	for command, proof := range map[string]string{"routes": "/api/v1/r400/:id", "audit": "SEC-002"} {
		b.Run(command, func(b *testing.B) {
			peak := 0.0
			on := func(dir string) func() {
				return func() {
					done := execute(b, dir, binary(b), command, "--json", dir)
					require.True(b, strings.Contains(string(done.stdout), proof))
					peak = max(peak, done.megabytes)
				}
			}
			seconds := sideBySide(3, on(small), on(large))
			reportMetrics(
				b,
				map[string]float64{"1000-files-s": seconds[0], "10000-files-s": seconds[1], "times": seconds[1] / seconds[0], "peak-MB": peak},
			)
		})
	}
}
