package bench_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// The app writes down each request that it gets, so that neither tool is taken at its word.
const fastAPIApp = `from fastapi import FastAPI, HTTPException

app = FastAPI()
ORDERS = [{"id": "o-7f3a", "invoice": {"total": 4}}, {"id": "o-c91e", "invoice": None}]
THINGS = {1: "one", 2: "two"}


def counted(inner):
    async def outer(scope, receive, send):
        if scope["type"] == "http":
            with open(%q, "a") as log:
                log.write(scope["method"] + "\n")
        await inner(scope, receive, send)

    return outer


app.add_middleware(lambda app: counted(app))


@app.get("/orders")
def orders():
    return ORDERS


@app.get("/orders/{order_id}/invoice")
def invoice(order_id: str):
    order = next((o for o in ORDERS if o["id"] == order_id), None)
    if order is None:
        raise HTTPException(404)
    return {"total": order["invoice"]["total"]}


@app.get("/report")
def report(year: str = "2020"):
    return {"year": int(year)}


@app.get("/labels/{label_id}")
def label(label_id: int):
    return {"label": THINGS[label_id]}
`

const fastAPIResource = `

@app.get("/things%[1]d")
def things%[1]d(page: int = 1):
    return [{"id": key} for key in THINGS]


@app.get("/things%[1]d/{thing_id}")
def thing%[1]d(thing_id: int):
    if thing_id not in THINGS:
        raise HTTPException(404)
    return {"name": THINGS[thing_id]}
`

func BenchmarkEdges(b *testing.B) {
	requests := filepath.Join(b.TempDir(), "requests")
	source := fmt.Sprintf(fastAPIApp, requests)
	for i := range 8 {
		source += fmt.Sprintf(fastAPIResource, i)
	}
	dir := writeFiles(b, map[string]string{"main.py": source, "requirements.txt": "fastapi\nuvicorn\n"})
	tools := virtualenv(b, "schemathesis", "fastapi", "uvicorn")
	metrics := map[string]float64{}
	count := func(tool string, found int) {
		methods, err := os.ReadFile(requests)
		require.NoError(b, err)
		require.NoError(b, os.Remove(requests))
		all := len(strings.Fields(string(methods)))
		metrics[tool+"-requests"], metrics[tool+"-crashes"] = float64(all), float64(found)
		metrics[tool+"-not-GET"] = float64(all - strings.Count(string(methods), "GET"))
	}
	reprobe := func() {
		r := runReprobe(b, dir, "--edges", "--no-fix")
		require.Equal(b, 20, r.Scope.Discovered)
		count("reprobe", len(r.Crashes))
	}
	reprobe()
	seconds := sideBySide(3, reprobe, func() {
		s := serve(b, dir, tools+"/uvicorn main:app --port $PORT")
		defer s.stop(syscall.SIGKILL)
		printed := string(execute(b, b.TempDir(), tools+"/schemathesis", "run", s.url+"/openapi.json").stdout)
		found := 0
		for _, route := range []string{"/orders/{order_id}/invoice", "/report", "/labels/{label_id}"} {
			_, section, _ := strings.Cut(printed, "_ GET "+route+" _")
			if section, _, _ = strings.Cut(section, "_ GET "); strings.Contains(section, "Server error") {
				found++
			}
		}
		count("schemathesis", found)
	})
	metrics["reprobe-s"], metrics["schemathesis-s"] = seconds[0], seconds[1]
	reportMetrics(b, metrics)
}
