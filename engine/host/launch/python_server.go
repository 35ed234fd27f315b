package launch

import (
	"slices"
	"strings"
)

const (
	hostAndPort = "--host 127.0.0.1 --port $PORT"
	reloadFlags = "--reload --reload-dir= --reload-include= --reload-exclude= --reload-delay= "
)

// oneProcess makes a Python server run one worker, in the foreground, with no
// reloader and on $PORT, so that a crash belongs to the request that caused it.
func oneProcess(c call) string {
	if slices.Contains([]string{"uv", "poetry", "pipenv", "pdm"}, c.program()) && c.word(1) == "run" && !strings.HasPrefix(c.word(2), "-") &&
		len(c.words) > 2 {
		// The virtualenv is already made, and on the PATH.
		return oneProcess(c.with(c.words[2:]...))
	}
	c.env, c.words = keepingPythonPath(c.env), keepingPythonPath(c.words)
	server := c.program()
	if strings.HasPrefix(server, "python") && c.word(1) == "-m" {
		server = c.word(2)
	}
	switch {
	case server == "gunicorn":
		// With threads, one slow answer does not hold up the next request.
		c = c.without("-w= --workers= -b= --bind= --threads= -D --daemon --reload --max-requests= -p= --pid= -u= --user= -g= --group=").
			plus("--workers 1 --threads 8 --max-requests 0 --bind 127.0.0.1:$PORT")
	case server == "uvicorn":
		c = c.without(reloadFlags + "--workers= --host= --port= --uds= --limit-max-requests=").plus(hostAndPort)
	case server == "hypercorn":
		c = c.without("-w= --workers= -b= --bind= --reload").plus("--bind 127.0.0.1:$PORT")
	case server == "fastapi" && (slices.Contains(c.words, "run") || slices.Contains(c.words, "dev")):
		c = c.without(reloadFlags+"--no-reload --workers= --host= --port=").plus("--no-reload", hostAndPort)
	case server == "flask" && slices.Contains(c.words, "run"):
		c = c.without("--reload --no-reload -h= --host= -p= --port=").plus("--no-reload", hostAndPort)
	case slices.Contains(c.words, "runserver") && !slices.Contains(c.words, "--noreload") && strings.Contains(c.String(), "manage.py"):
		c = c.plus("--noreload")
	}
	return c.String()
}

// keepingPythonPath makes a script add to PYTHONPATH where it would replace it, and lose the witness.
func keepingPythonPath(words []string) []string {
	words = slices.Clone(words)
	for i, word := range words {
		if value, ok := strings.CutPrefix(word, "PYTHONPATH="); ok && !strings.Contains(value, "PYTHONPATH") {
			words[i] = `PYTHONPATH="$PYTHONPATH":` + value
		}
	}
	return words
}
