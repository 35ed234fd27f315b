package repair

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/repair/internal/code"
	"reprobe/engine/repair/internal/edit"
	"reprobe/engine/source/syntax"
)

var undefinedName = regexp.MustCompile(`ReferenceError: ([\w$]+) is not defined|name '(\w+)' is not defined`)

// wellKnown lists the modules, and the exports of modules, that apps forget to import.
type wellKnown struct {
	modules string
	exports [][2]string
}

var (
	knownToNode = wellKnown{"path fs os crypto url util querystring zlib http https stream events assert", [][2]string{
		{"node:fs", "readFileSync readdirSync existsSync statSync createReadStream"}, {"node:fs/promises", "readFile readdir stat"},
		{"node:path", "basename dirname extname join"}, {"node:crypto", "createHash createHmac randomUUID randomBytes randomInt"},
		{"node:util", "promisify inspect"}, {"node:url", "fileURLToPath"}, {"node:os", "hostname tmpdir"}, {"node:stream", "Readable"},
		{"hono/http-exception", "HTTPException"}, {"hono/cookie", "getCookie"}, {"next/server", "NextResponse"},
		{"@nestjs/common", "NotFoundException BadRequestException UnauthorizedException ForbiddenException"},
	}}
	knownToPython = wellKnown{
		"os sys re json math time random uuid csv io base64 hashlib hmac secrets string statistics itertools functools collections operator " +
			"datetime calendar decimal logging asyncio copy textwrap html pathlib platform socket sqlite3 mimetypes shutil glob heapq bisect unicodedata",
		[][2]string{
			{"datetime", "datetime date timedelta timezone"},
			{"collections", "Counter defaultdict OrderedDict deque namedtuple"},
			{"decimal", "Decimal ROUND_HALF_UP"},
			{"pathlib", "Path"},
			{"uuid", "uuid4 UUID"},
			{"statistics", "mean median stdev"},
			{"math", "ceil floor sqrt radians"},
			{"itertools", "chain groupby islice accumulate"},
			{"functools", "reduce partial"},
			{"operator", "itemgetter attrgetter"},
			{"urllib.parse", "quote unquote urlencode urlparse urljoin"},
			{"io", "StringIO BytesIO"},
			{"copy", "deepcopy"},
			{"dataclasses", "asdict"},
			{"zoneinfo", "ZoneInfo"},
			{
				"flask",
				"request jsonify abort redirect url_for render_template render_template_string make_response Response send_file send_from_directory session g current_app",
			},
			{"fastapi", "HTTPException Response status"},
			{"fastapi.encoders", "jsonable_encoder"},
			{"fastapi.responses", "JSONResponse HTMLResponse PlainTextResponse RedirectResponse FileResponse StreamingResponse"},
			{
				"django.http",
				"JsonResponse HttpResponse Http404 HttpResponseBadRequest HttpResponseNotFound",
			},
			{"django.shortcuts", "get_object_or_404 render redirect"},
		},
	}
	frameworkPackages = []string{"flask", "fastapi", "django", "hono", "next", "@nestjs"}
)

// missingImport mends the use of a name that was never imported, or never exported.
func missingImport(c *crashContext) []fix {
	if c.says("is not a function") {
		return each(notCallable(c), func(callee node) []fix {
			if owner := code.Owner(callee); owner.Text() == "crypto" && !owner.Declaration().Exists() {
				// The global of that name is Web Crypto.
				return importing(owner, "node:crypto", "")
			}
			return missingExport(c, callee)
		})
	}
	use := undefinedUse(c)
	if !use.Exists() {
		return nil
	}
	for _, find := range []func(*crashContext, node) []fix{importedElsewhere, importWellKnown, definedElsewhere} {
		if fixes := find(c, use); len(fixes) > 0 {
			return fixes
		}
	}
	return nil
}

// undefinedUse is the name that the error says is not defined.
func undefinedUse(c *crashContext) node {
	name := c.quoted(undefinedName)
	return code.First(keep(c.near("identifier", "shorthand_property_identifier"), func(n node) bool {
		return n.Text() == name && code.IsVariable(n) && !n.Declaration().Exists()
	})...)
}

// notCallable lists the callees that the error says are not functions.
func notCallable(c *crashContext) []node {
	var callees []node
	for _, call := range c.near(code.Calls...) {
		name := code.Name(call)
		if name != "" && c.says("."+name+" is not a function", " "+name+" is not a function", "."+name+") is not a function") {
			callees = append(callees, call.Callee())
		}
	}
	return callees
}

func importing(use node, module, name string) []fix {
	source := strings.TrimPrefix(module, "node:")
	return always("Import "+brief(use)+".", brief(use)+" is meant to come from `"+source+"`.", func(p *edit.Patch) {
		p.ImportAs(use, module, name, use.Text())
	})
}

// importedElsewhere copies how another of the app's files gets the same name from a package.
func importedElsewhere(c *crashContext, use node) []fix {
	for _, file := range c.Project.Files() {
		for _, taken := range file.Imports() {
			portable := !strings.HasPrefix(taken.Module, ".") || path.Dir(file.Path) == path.Dir(use.File().Path)
			if taken.Local.Text() == use.Text() && file.IsPython() == code.IsPython(use) && portable &&
				c.Project.Locate(file, taken.Module) != use.File().Path {
				return importing(use, taken.Module, taken.Name)
			}
		}
	}
	return nil
}

func importWellKnown(c *crashContext, use node) []fix {
	known, prefix, name := knownToNode, "node:", use.Text()
	if code.IsPython(use) {
		known, prefix = knownToPython, ""
	}
	// Both the module and its class are called datetime.
	isClass := name == "datetime" && !code.Named(code.AccessOn(use), "datetime", "date", "timedelta", "timezone", "UTC")
	if slices.Contains(strings.Fields(known.modules), name) && code.AccessOn(use).Exists() && !isClass {
		return importing(use, prefix+name, "")
	}
	for _, export := range known.exports {
		pkg := strings.FieldsFunc(export[0], func(r rune) bool { return r == '.' || r == '/' })[0]
		used := code.CallOf(use).Exists() || code.AccessOn(use).Exists() || name != strings.ToLower(name)
		if slices.Contains(strings.Fields(export[1]), name) && used && (!slices.Contains(frameworkPackages, pkg) || c.Uses(pkg)) {
			return importing(use, export[0], name)
		}
	}
	return nil
}

// definedElsewhere imports a name that exactly one other file of the app offers.
func definedElsewhere(c *crashContext, use node) []fix {
	var homes []*syntax.File
	for _, file := range c.Project.Files() {
		binding := file.Root().Lookup(use.Text())
		own := binding.Kind == syntax.BoundDefinition || binding.Kind == syntax.BoundVariable && !code.IsCall(binding.Value, "require")
		if own && file.IsPython() == code.IsPython(use) && (file.IsPython() || isExported(binding)) {
			homes = append(homes, file)
		}
	}
	if len(homes) != 1 {
		return nil
	}
	return importing(use, moduleName(c, use.File(), homes[0]), use.Text())
}

func isExported(binding syntax.Binding) bool {
	return code.Statement(binding.Name).Is("export_statement") || slices.ContainsFunc(binding.Uses(), func(use node) bool {
		return code.Named(code.Statement(use).Child(0).Field("left").ChainRoot(), "module", "exports") || use.Parent().Is("export_specifier")
	})
}

// moduleName spells the path from one file to another as the first writes its imports.
func moduleName(c *crashContext, from, to *syntax.File) string {
	relative, extended := false, false
	for _, taken := range from.Imports() {
		if c.Project.Locate(from, taken.Module) == to.Path {
			return taken.Module
		}
		relative = relative || strings.HasPrefix(taken.Module, ".")
		extended = extended || strings.HasPrefix(taken.Module, ".") && strings.HasSuffix(taken.Module, "js") ||
			from.Language == syntax.JavaScript && taken.Node.Is("import_statement")
	}
	base, up := path.Dir(from.Path), ""
	for ; base != "." && !strings.HasPrefix(to.Path, base+"/"); base = path.Dir(base) {
		up += "../"
	}
	down := strings.TrimSuffix(strings.TrimPrefix(to.Path, base+"/"), path.Ext(to.Path))
	switch {
	case from.IsPython() && relative:
		return "." + strings.Repeat(".", len(up)/3) + strings.ReplaceAll(down, "/", ".")
	case from.IsPython():
		return strings.ReplaceAll(down, "/", ".")
	case up == "":
		up = "./"
	}
	if extended {
		down += strings.Replace(path.Ext(to.Path), "ts", "js", 1)
	}
	return up + down
}

// missingExport adds a function to the module.exports of the file that it is taken from.
func missingExport(c *crashContext, callee node) []fix {
	local := code.First(code.Owner(callee), callee).Declaration().Name
	for _, taken := range callee.File().Imports() {
		home := c.Project.File(c.Project.Locate(callee.File(), taken.Module))
		if taken.Local != local || home == nil || !c.Project.Resolve(home.Root().Lookup(code.Name(callee)).Name).IsFunction() {
			continue
		}
		for assignment := range home.Root().Find("assignment_expression") {
			exported := assignment.Field("right")
			if assignment.Field("left").Dotted() == "module.exports" && exported.Is("object") && len(exported.Children()) > 0 {
				return always(
					"Export `"+code.Name(callee)+"` from "+home.Path+".",
					"It was left out of the exports by mistake.",
					func(p *edit.Patch) {
						p.Append(exported, code.Name(callee))
					},
				)
			}
		}
	}
	return nil
}
