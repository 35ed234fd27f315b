package routes

import (
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/source/syntax"
)

// Endpoint is an API whose operations all lie behind one path, and so are no routes.
type Endpoint struct {
	// Protocol is "GraphQL" or "tRPC".
	Protocol string
	// Path is the one that the source names, or else the usual one.
	Path string
}

// protocols are known by the libraries that serve them. A client's library does not count.
var protocols = []struct {
	name, usualPath string
	library, path   *regexp.Regexp
}{
	{
		"GraphQL",
		"/graphql",
		regexp.MustCompile(
			`['"](graphql-http/lib/use|express-graphql|koa-graphql|@apollo/server|apollo-server|graphql-yoga|@graphql-yoga/|mercurius|` +
				`@nestjs/graphql|@hono/graphql-server|postgraphile|type-graphql)|\b(buildSchema|makeExecutableSchema|new GraphQLSchema)\(\s*[{'"\x60]|` +
				`(?m:^\s*(from|import) (strawberry|graphene|ariadne|flask_graphql|graphql_server|starlette_graphene))`,
		),
		regexp.MustCompile(`['"]\^?(/[\w/-]*\b(?:graphql|gql)|[\w/-]*graphql/)/?\$?['"]`),
	},
	{
		"tRPC", "/trpc",
		regexp.MustCompile(`['"](@trpc/server/adapters|@hono/trpc-server|trpc-koa-adapter|nestjs-trpc)`),
		regexp.MustCompile(`['"](/[\w/-]*(?:trpc|rpc))[/*]*['"]`),
	},
}

// Endpoints finds those that the files serve, but for the skipped ones.
func Endpoints(project *syntax.Project, skip func(path string) bool) []Endpoint {
	files := slices.DeleteFunc(slices.Clone(project.Files()), func(file *syntax.File) bool { return skip(file.Path) })
	var endpoints []Endpoint
	for _, protocol := range protocols {
		endpoint := Endpoint{Protocol: protocol.name}
		for _, file := range files {
			if !mentionsProtocol(file) || !protocol.library.Match(file.Source) {
				continue
			}
			if m := protocol.path.FindSubmatch(file.Source); m != nil {
				endpoint.Path = "/" + strings.Trim(string(m[1]), "/")
				break
			}
			endpoint.Path = protocol.usualPath
		}
		if endpoint.Path != "" {
			endpoints = append(endpoints, endpoint)
		}
	}
	return endpoints
}

// mentionsProtocol spares most files the slower search.
func mentionsProtocol(file *syntax.File) bool {
	source := string(file.Source)
	return slices.ContainsFunc([]string{"graph", "apollo", "mercurius", "strawberry", "ariadne", "trpc"}, func(word string) bool {
		return strings.Contains(source, word)
	})
}
