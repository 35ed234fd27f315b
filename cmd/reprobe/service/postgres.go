package service

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
)

// postgres is a database that Postgres's own programs are run against.
type postgres struct {
	address   string
	major     int
	hasTables bool
	// settings names every setting that the server knows.
	settings []string
}

func describeServer(ctx context.Context, address string) (postgres, error) {
	server := postgres{address: address}
	conn, err := pgx.Connect(ctx, address)
	if err != nil {
		return server, fmt.Errorf("connect to the database: %w", err)
	}
	defer conn.Close(ctx)
	err = conn.QueryRow(ctx, `SELECT current_setting('server_version_num')::int / 10000,
		EXISTS (SELECT FROM pg_tables WHERE schemaname = current_schema()), ARRAY(SELECT lower(name) FROM pg_settings)`).
		Scan(&server.major, &server.hasTables, &server.settings)
	return server, err
}

var setStatement = regexp.MustCompile(`^SET (\w+) = `)

// load runs a script of pg_restore's in one transaction. It leaves out the opening
// lines that set what this server does not have, as a newer client's script does.
func (p postgres) load(ctx context.Context, psql string, script io.Reader) error {
	var opening strings.Builder
	rest := bufio.NewReader(script)
	for {
		line, err := rest.ReadString('\n')
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		if set := setStatement.FindStringSubmatch(line); set == nil || slices.Contains(p.settings, set[1]) {
			opening.WriteString(line)
		}
		if err != nil || strings.HasPrefix(line, "CREATE ") {
			break
		}
	}
	// The transaction is the script's own, so that psql commits nothing if its input breaks off.
	tool := p.command(ctx, psql, "--no-psqlrc", "--quiet", "--set=ON_ERROR_STOP=1", "--file=-")
	tool.Stdin = io.MultiReader(strings.NewReader("BEGIN;\n"+opening.String()), rest, strings.NewReader("\nCOMMIT;\n"))
	return runTool(ctx, tool)
}

// command keeps the password off the program's command line.
func (p postgres) command(ctx context.Context, program string, arguments ...string) *exec.Cmd {
	address, env := p.address, os.Environ()
	if parsed, err := url.Parse(address); err == nil && parsed.User != nil {
		if password, ok := parsed.User.Password(); ok {
			parsed.User = url.User(parsed.User.Username())
			address, env = parsed.String(), append(env, "PGPASSWORD="+password)
		}
	}
	tool := exec.CommandContext(ctx, program, append(arguments, "--no-password", "--dbname="+address)...)
	tool.Env = env
	return tool
}

func runTool(ctx context.Context, tool *exec.Cmd) error {
	var complaint bytes.Buffer
	tool.Stderr = &complaint
	if err := tool.Run(); err != nil {
		return errors.Join(ctx.Err(), fmt.Errorf("%s failed (%w): %s", filepath.Base(tool.Path), err, strings.TrimSpace(complaint.String())))
	}
	return nil
}
