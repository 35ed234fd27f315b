package routes

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/tools/txtar"

	"reprobe/engine/syntax"
)

const benchRouter = `const router = require('express').Router();
const service = require('../services/s%d');
router.get('/', async (req, res) => res.json(await service.list(req.query)));
router.get('/:id', async (req, res) => {
  const row = await service.find(parseInt(req.params.id, 10));
  if (!row) return res.status(404).json({ error: 'not found' });
  res.json(row);
});
router.post('/', async (req, res) => res.status(201).json(await service.save(req.body)));
module.exports = router;
`

const benchFunction = `exports.%s = async function ({ page = 1, sort } = {}) {
  const rows = await db.query('select * from things order by $1 offset $2', [sort, Number(page) * 20]);
  return rows.filter((row) => !row.hidden).map((row) => ({ id: row.id, name: row.name.trim() }));
};
`

// generatedApp is an Express app in which half of the files are routers, with three routes each.
func generatedApp(files int) *txtar.Archive {
	service := "const db = require('pg');\n"
	for _, name := range []string{"list", "find", "save", "remove", "count", "search", "archive", "restore"} {
		service += fmt.Sprintf(benchFunction, name)
	}
	archive := &txtar.Archive{}
	var app strings.Builder
	app.WriteString("const app = require('express')();\n")
	for i := range files / 2 {
		fmt.Fprintf(&app, "app.use('/r%d', require('./routes/r%d'));\n", i, i)
		archive.Files = append(archive.Files,
			txtar.File{Name: fmt.Sprintf("routes/r%d.js", i), Data: fmt.Appendf(nil, benchRouter, i)},
			txtar.File{Name: fmt.Sprintf("services/s%d.js", i), Data: []byte(service)})
	}
	archive.Files = append(archive.Files, txtar.File{Name: "app.js", Data: []byte(app.String())})
	return archive
}

// BenchmarkRoutes also reports all the memory that the Go runtime has taken from the system.
func BenchmarkRoutes(b *testing.B) {
	for _, files := range []int{10, 1_000, 10_000} {
		b.Run(fmt.Sprint(files, "_files"), func(b *testing.B) {
			root := writeArchive(b, generatedApp(files))
			for b.Loop() {
				project, err := syntax.Load(b.Context(), root)
				require.NoError(b, err)
				found, _ := FromSource(project)
				require.Len(b, found, files/2*3)
			}
			var memory runtime.MemStats
			runtime.ReadMemStats(&memory)
			b.ReportMetric(float64(memory.Sys)/1e6, "MB")
		})
	}
}
