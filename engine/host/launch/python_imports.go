package launch

import (
	"regexp"
	"slices"
	"strings"
)

var importLine = regexp.MustCompile(`(?m)^\s*(?:from\s+(\w+)[\w.]*\s+import|import\s+(\w+))`)

// Only well-known modules are installed on the strength of an import. Any other
// name could be the app's own, and on the index a stranger's.
var (
	sameNamePackages = strings.Fields(`flask fastapi starlette django uvicorn gunicorn waitress quart aiohttp tornado bottle
		werkzeug jinja2 requests httpx sqlalchemy sqlmodel alembic aiosqlite asyncpg peewee pymongo pymysql redis celery
		pydantic pydantic_settings email_validator marshmallow wtforms bcrypt passlib cryptography numpy pandas pytz six
		markdown flasgger whitenoise dj_database_url flask_sqlalchemy flask_migrate flask_login flask_cors flask_wtf
		flask_restful flask_restx flask_smorest flask_marshmallow flask_jwt_extended flask_bcrypt flask_mail
		flask_limiter flask_caching flask_socketio flask_httpauth flask_session`)
	otherNamePackages = map[string]string{
		"dotenv": "python-dotenv", "yaml": "pyyaml", "jwt": "pyjwt", "jose": "python-jose", "PIL": "pillow",
		"psycopg2": "psycopg2-binary", "psycopg": "psycopg[binary]", "bs4": "beautifulsoup4", "dateutil": "python-dateutil",
		"rest_framework": "djangorestframework", "corsheaders": "django-cors-headers", "decouple": "python-decouple",
	}
)

func packageFor(module string) string {
	if slices.Contains(sameNamePackages, module) {
		return strings.ReplaceAll(module, "_", "-")
	}
	return otherNamePackages[module]
}

// importedPackages stands in for the manifest of an app that has none.
func importedPackages(f folder) []string {
	var packages []string
	for _, file := range pythonFiles(f) {
		for _, match := range importLine.FindAllStringSubmatch(f.read(file), -1) {
			if module := match[1] + match[2]; !f.has(module+".py") && !f.has(module+"/__init__.py") {
				packages = append(packages, packageFor(module))
			}
		}
	}
	slices.Sort(packages)
	return distinct(packages)
}
