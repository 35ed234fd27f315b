package launch

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/engine/config"
)

const flaskFactory = `from flask import Flask
from .words import HELLO

def create_app(settings=None):
    app = Flask(__name__)
    app.add_url_rule("/", "home", lambda: HELLO)
    return app
`

func TestPythonAppsBoot(t *testing.T) {
	for name, app := range map[string]files{
		"a factory in a src layout that asks for its own version": {
			"pyproject.toml":       "[project]\nname = 'my-shop'\nversion = '4.2'\ndependencies = ['flask']",
			"src/shop/__init__.py": flaskFactory,
			"src/shop/words.py":    "from importlib.metadata import version\nHELLO = version('my-shop').replace('4.2', 'hello')",
		},
		"a folder that is the package, with no manifest": {"__init__.py": flaskFactory, "words.py": "HELLO = 'hello'"},
		"FastAPI with no server listed": {
			"requirements.txt": "\xff\xfef\x00a\x00s\x00t\x00a\x00p\x00i\x00\r\x00\n\x00",
			"Procfile":         "web: gunicorn -k uvicorn.workers.UvicornWorker app.main:api",
			"app/main.py": "from fastapi import FastAPI, Response\nfrom .words import HELLO\napi: FastAPI = FastAPI()\n" +
				"api.get('/')(lambda: Response(HELLO))",
			"app/words.py": "HELLO = 'hello'",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			assert.Equal(t, "hello", app.plan(t, config.Config{}).answer(t))
		})
	}
}

func TestTheEntryOfAPythonApp(t *testing.T) {
	const run = "if __name__ == '__main__':\n    app.run(debug=True)\n"
	for want, app := range map[string]files{
		"FLASK_APP=wsgi:app ":            {"wsgi.py": "from httpbin import app", "requirements.txt": "httpbin"},
		"python run.py":                  {"run.py": "from shop import app\n" + run, "shop/__init__.py": flaskSource},
		"python -m shop.server":          {"shop/server.py": flaskSource + run, "shop/__init__.py": ""},
		"FLASK_APP=blog:app python -m":   {"blog.py": "from app import create_app\napp = create_app()", "app/__init__.py": flaskFactory},
		"FLASK_APP='app:create_app()'":   {"app/__init__.py": flaskFactory, "tests/test_app.py": flaskSource + run},
		"python site/manage.py runserve": {"site/manage.py": "import django", "site/site/wsgi.py": "from django.core.wsgi import x\napplication = get_wsgi_application()"},
		"python -m uvicorn main:app --h": {"main.py": "import fastapi\napp = fastapi.FastAPI()\nif __name__ == '__main__':\n    uvicorn.run('main:app', reload=True)"},
		"python -m uvicorn api:make --host 127.0.0.1 --port $PORT --factory": {"api.py": "def make():\n    return FastAPI()"},
	} {
		f := app.write(t)
		s := pythonStack{Plan: &Plan{app: f}, apps: pythonApps(f)}
		starts, _, err := s.commands(t.Context())
		require.NoError(t, err)
		require.NotEmpty(t, starts, want)
		assert.True(t, strings.HasPrefix(starts[0], want), "%s\n%s", want, starts[0])
	}
}

func TestServersRunAsOneProcess(t *testing.T) {
	for script, want := range map[string]string{
		"flask db upgrade; gunicorn -w4 --bind=0.0.0.0:80 -D 'a:f()'": "flask db upgrade; gunicorn 'a:f()' --workers 1 --threads 8 --max-requests 0 --bind 127.0.0.1:$PORT",
		"uv run uvicorn a:b --reload --workers 4 --port ${PORT:-80}":  "uvicorn a:b --host 127.0.0.1 --port $PORT",
		"python -m flask --app a run -p 80":                           "python -m flask --app a run --no-reload --host 127.0.0.1 --port $PORT",
		"PYTHONPATH=src python a.py":                                  `PYTHONPATH="$PYTHONPATH":src python a.py`,
		"python manage.py runserver":                                  "python manage.py runserver --noreload",
	} {
		assert.Equal(t, want, rewrite(script, oneProcess))
	}
}

func TestReadRequirements(t *testing.T) {
	for name, c := range map[string]struct {
		files              files
		lines, constraints []string
	}{
		"a freeze": {files{
			"requirements.txt": "# web\r\n-r reqs/base.txt\r\npywin32==306\r\npsycopg2==2.9.9  # db\r\nidna @ file:///build/idna\r\n",
			"reqs/base.txt":    "-c pins.txt\n-r base.txt\nflask==3.0.0 \\\n  --hash=sha256:ab\n", "reqs/pins.txt": "click<9",
		}, []string{"flask==3.0.0", "psycopg2-binary==2.9.9", "idna"}, []string{"click<9"}},
		"uv": {files{
			"pyproject.toml":           "[project]\ndependencies = ['flask>=3', 'core']\n[tool.uv]\nsources.core.workspace = true\nworkspace.members = ['libs/*']",
			"libs/kern/pyproject.toml": "[project]\nname = 'core'",
			"uv.lock":                  "package = [{name='flask', version='3.0.1'}, {name='numpy', version='1'}, {name='numpy', version='2'}]",
		}, []string{"flask>=3", "-e ./libs/kern"}, []string{"flask==3.0.1"}},
		"Poetry": {files{
			"pyproject.toml": "[tool.poetry.dependencies]\npython = '^3.9'\na = '^0.3.1'\nb = {version = '~1.2.3', extras = ['x', 'y']}\nc = '2.0'\nd = {version = '*', optional = true}",
		}, []string{"a>=0.3.1,<0.4", "b[x,y]>=1.2.3,<1.3", "c==2.0"}, nil},
		"Pipenv":   {files{"Pipfile": "[packages]\nflask = '*'", "Pipfile.lock": `{"default": {"flask": {"version": "==2.3.0"}}}`}, []string{"flask"}, []string{"flask==2.3.0"}},
		"setup.py": {files{"setup.py": ""}, []string{"-e ."}, nil},
	} {
		r, err := readRequirements(c.files.write(t))
		require.NoError(t, err, name)
		assert.Equal(t, c.lines, r.lines, name)
		assert.Equal(t, c.constraints, r.constraints, name)
		assert.Equal(t, name == "uv" || name == "setup.py", r.needsCopy(), name)
	}
}

func TestOldPinsAskForAnOldPython(t *testing.T) {
	for pin, want := range map[string]int{"Flask==0.12.2": 9, "Jinja2==2.10": 9, "Jinja2==2.11.3": 0, "pydantic==1.10.2": 0, "flask": 0} {
		assert.Equal(t, want, requirements{lines: []string{"six", pin}}.era(), pin)
	}
}

func TestOnlyWellKnownImportsAreInstalled(t *testing.T) {
	app := files{"app.py": "import os, sys\nimport helpers\nimport redis\nfrom flask_cors import CORS\nimport yaml", "redis.py": ""}
	assert.Equal(t, []string{"flask-cors", "pyyaml"}, importedPackages(app.write(t)))
}

func TestWhichPythonsAreTried(t *testing.T) {
	for _, c := range []struct {
		required, named string
		want            []int
	}{
		{"", "", []int{11, 9, 8, 13}},
		{">=3.12,<4.0", "python-3.6.5", []int{12, 13}},
		{"^3.9", "3.10.2", []int{10, 9, 13}},
		{"", "python-3.6.5", []int{8, 13}},
		{"~=3.9.1", "", []int{9}},
		{">=3.8, <3.10", "", []int{8, 9}},
		{">=3.14", "", []int{13}},
	} {
		s := pythonStack{Plan: &Plan{app: files{"runtime.txt": c.named}.write(t)}}
		for _, minor := range []int{11, 8, 9, 10, 12, 13} {
			s.machine = append(s.machine, interpreter{minor: minor})
		}
		tries, err := s.interpreters(t.Context(), c.required)
		require.NoError(t, err)
		var got []int
		for _, python := range tries {
			got = append(got, python.minor)
		}
		assert.Equal(t, c.want, got, c.required)
	}
}

func TestAnExistingVirtualenvServesAnAppWithoutAManifest(t *testing.T) {
	app := files{"server.py": "import http.server\nhttp.server.HTTPServer().serve_forever()"}
	python := app.plan(t, config.Config{Network: config.Network{Open: true}})
	source := app.write(t)
	python.output(t, "python -m venv --without-pip '"+source.abs(".venv")+"'")

	p, err := prepare(t, source, config.Config{}, Options{Isolated: true})
	require.NoError(t, err)
	assert.Equal(t, p.copy.Source()+"/.venv", p.output(t, "python -c 'import sys; print(sys.prefix)'"))
}

func FuzzRequirements(f *testing.F) {
	f.Add("-r requirements.txt\na==1 --hash=x # b", "[tool.poetry.dependencies]\na = '^0.0'\nb = {extras = [1]}")
	f.Fuzz(func(t *testing.T, text, project string) {
		r, _ := readRequirements(files{"requirements.txt": "-e .\n" + text, "pyproject.toml": project}.write(t))
		allows(text, 11)
		pipVersion(text)
		require.NotContains(t, r.lines, "")
	})
}
