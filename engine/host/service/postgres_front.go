package service

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"maps"
	"net"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
)

// serve logs in for the client, which is asked for no password, and then stands aside.
func (p *postgres) serve(ctx context.Context, client net.Conn) error {
	for {
		first, err := pgproto3.NewBackend(client, client).ReceiveStartupMessage()
		switch first := first.(type) {
		case *pgproto3.SSLRequest:
			_, err = client.Write([]byte("S"))
			client = tls.Server(client, p.serverConfig())
		case *pgproto3.GSSEncRequest:
			_, err = client.Write([]byte("N"))
		case *pgproto3.CancelRequest:
			return p.cancel(ctx, first)
		case *pgproto3.StartupMessage:
			return p.session(ctx, client, first.Parameters)
		}
		if err != nil {
			return err
		}
	}
}

func (p *postgres) cancel(ctx context.Context, request *pgproto3.CancelRequest) error {
	server, err := new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(p.login.Host, fmt.Sprint(p.login.Port)))
	if err != nil {
		return err
	}
	defer server.Close()
	sender := pgproto3.NewFrontend(server, server)
	sender.Send(request)
	return sender.Flush()
}

func (p *postgres) session(ctx context.Context, client net.Conn, parameters map[string]string) error {
	answer := pgproto3.NewBackend(client, client)
	server, err := p.connect(ctx, parameters)
	if err != nil {
		refusal := &pgproto3.ErrorResponse{Severity: "FATAL", Code: "08006", Message: err.Error()}
		if told, ok := errors.AsType[*pgconn.PgError](err); ok {
			refusal.Code, refusal.Message = told.Code, told.Message
		}
		answer.Send(refusal)
		return answer.Flush()
	}
	defer server.Conn.Close()
	answer.Send(&pgproto3.AuthenticationOk{})
	for name, value := range server.ParameterStatuses {
		answer.Send(&pgproto3.ParameterStatus{Name: name, Value: value})
	}
	answer.Send(&pgproto3.BackendKeyData{ProcessID: server.PID, SecretKey: server.SecretKey})
	answer.Send(&pgproto3.ReadyForQuery{TxStatus: server.TxStatus})
	if err := answer.Flush(); err != nil {
		return err
	}
	return splice(ctx, client, server.Conn)
}

func (p *postgres) connect(ctx context.Context, parameters map[string]string) (*pgconn.HijackedConn, error) {
	config := p.login.Config.Copy()
	config.User = cmp.Or(parameters["user"], "postgres")
	config.Database = cmp.Or(parameters["database"], config.User)
	config.RuntimeParams = maps.Clone(parameters)
	delete(config.RuntimeParams, "user")
	delete(config.RuntimeParams, "database")
	// A client that hangs up must not leave a database half made.
	if err := p.provide(context.WithoutCancel(ctx), config.User, config.Database); err != nil {
		return nil, err
	}
	conn, err := pgconn.ConnectConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	if err := conn.SyncConn(ctx); err != nil {
		return nil, errors.Join(err, conn.Close(ctx))
	}
	return conn.Hijack()
}

// provide makes a role and a database, which then count as part of the checkpoint.
func (p *postgres) provide(ctx context.Context, role, database string) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	var hasRole, hasDatabase bool
	var mark string
	err := p.admin.QueryRow(ctx, `SELECT EXISTS (SELECT FROM pg_roles WHERE rolname = $1),
		EXISTS (SELECT FROM pg_database WHERE datname = $2), pg_current_snapshot()::text`, role, database).Scan(&hasRole, &hasDatabase, &mark)
	if p.visited[database] = true; database != template {
		p.latest = database
	}
	if err != nil || hasDatabase && slices.Contains(p.roles, role) {
		return err
	}
	if err := p.provideRole(ctx, role, hasRole); err != nil {
		return err
	}
	if !hasDatabase {
		if err := p.copyDatabase(ctx, template, database); err != nil {
			return err
		}
		if p.saved != nil && p.saved[database] == "" {
			p.saved[database] = template
		}
	}
	// With another client at work, a write may have slipped in since the mark was read.
	var others bool
	err = p.admin.QueryRow(ctx, `SELECT EXISTS (SELECT FROM pg_stat_activity WHERE backend_type = 'client backend' AND usename <> user)`).
		Scan(&others)
	if err != nil || mark != p.cleanAt || others || len(p.visited) > 1 {
		return err
	}
	return p.markClean(ctx)
}

// provideRole leaves the rights of a role that the app's own scripts have made.
func (p *postgres) provideRole(ctx context.Context, role string, exists bool) error {
	if role == p.admin.Config().ConnConfig.User {
		return fmt.Errorf("the role %s is Reprobe's own", role)
	}
	powers, groups := "CREATEDB", []string{template}
	if p.major >= 14 {
		groups = append(groups, "pg_read_all_data", "pg_write_all_data")
	}
	if p.major >= 16 {
		// Before 16, whoever can make roles can make one that runs programs.
		powers += " CREATEROLE"
	}
	var statements []string
	switch {
	case role == template:
		statements = append(statements, "ALTER ROLE "+template+" "+powers)
	case !exists:
		statements = append(statements, fmt.Sprintf("CREATE ROLE %s %s IN ROLE %s", quotePostgres(role), powers, strings.Join(groups, ", ")))
	}
	p.roles = append(p.roles, role)
	return p.run(ctx, append(statements, fmt.Sprintf("ALTER ROLE %s LOGIN PASSWORD '%s'", quotePostgres(role), p.login.Password))...)
}
