package service

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net"
	"regexp"
	"slices"
	"strings"

	redigo "github.com/gomodule/redigo/redis"
)

// redis is Redis 6.2 or later, or Valkey.
type redis struct {
	*site
	daemon
	saved []entry
	// cleanAt and readAt are the server's marks at the last restore, and when digests was read.
	cleanAt, readAt string
	digests         tables
}

// entry is one key, with its value as DUMP gives it.
type entry struct {
	database, key, value string
	// lifetime is in milliseconds, and 0 for ever.
	lifetime int64
}

var (
	redisVersion  = regexp.MustCompile(`redis_version:(\S+)`)
	redisChanges  = regexp.MustCompile(`(?m)^(rdb_changes_since_last_save|rdb_saves|rdb_last_save_time|expired_keys):\d+`)
	redisDatabase = regexp.MustCompile(`(?m)^db(\d+):`)
)

func (r *redis) start(ctx context.Context) (version string, err error) {
	program := findProgram("redis-server", "valkey-server")
	if program == "" {
		return "", notInstalled(Redis)
	}
	// The commands that are taken away reach other servers, load code or end this one.
	words := append([]string{program, "--unixsocket", r.socket(), "--save", ""}, strings.Fields(
		"--port 0 --databases 64 --user default on nopass ~* &* +@all -migrate -replicaof -slaveof -module -debug -shutdown")...)
	err = r.launch(ctx, r.site, words, func() error {
		return r.with(ctx, func(_ redigo.Conn, info string) error {
			if match := redisVersion.FindStringSubmatch(info); match != nil {
				version = match[1]
			}
			return nil
		})
	})
	return version, err
}

// with gives a connection, and the server's INFO.
func (r *redis) with(ctx context.Context, do func(conn redigo.Conn, info string) error) error {
	conn, err := redigo.DialContext(ctx, "unix", r.socket())
	if err != nil {
		return err
	}
	defer conn.Close()
	info, err := redigo.String(redigo.DoContext(conn, ctx, "INFO"))
	if err != nil {
		return err
	}
	return do(conn, info)
}

func redisMark(info string) string { return fmt.Sprint(redisChanges.FindAllString(info, -1)) }

// dumpScript reads a whole database at one moment.
const dumpScript = `local all = {}
for _, key in ipairs(redis.call('KEYS', '*')) do
  local value = redis.call('DUMP', key)
  if value then all[#all + 1] = {key, value, math.max(0, redis.call('PTTL', key))} end
end
return all`

func dumpRedis(conn redigo.Conn, info string) (entries []entry, err error) {
	for _, match := range redisDatabase.FindAllStringSubmatch(info, -1) {
		_ = conn.Send("SELECT", match[1]) // Do gives the error.
		keys, err := redigo.Values(conn.Do("EVAL", dumpScript, 0))
		if err != nil {
			return nil, err
		}
		for _, key := range keys {
			e := entry{database: match[1]}
			fields, _ := key.([]any)
			if _, err := redigo.Scan(fields, &e.key, &e.value, &e.lifetime); err != nil {
				return nil, err
			}
			entries = append(entries, e)
		}
	}
	return entries, nil
}

func (r *redis) checkpoint(ctx context.Context) error {
	return r.with(ctx, func(conn redigo.Conn, info string) (err error) {
		r.cleanAt = redisMark(info)
		r.saved, err = dumpRedis(conn, info)
		return err
	})
}

func (r *redis) restore(ctx context.Context) error {
	return r.with(ctx, func(conn redigo.Conn, _ string) error {
		_ = conn.Send("CLIENT", "KILL", "TYPE", "normal") // Do gives the errors of Send.
		info, err := redigo.String(conn.Do("INFO"))
		if err != nil || redisMark(info) == r.cleanAt && !slices.ContainsFunc(r.saved, func(e entry) bool { return e.lifetime > 0 }) {
			return err
		}
		_ = conn.Send("FLUSHALL")
		for _, e := range r.saved {
			_ = conn.Send("SELECT", e.database)
			_ = conn.Send("RESTORE", e.key, e.lifetime, e.value)
		}
		if info, err = redigo.String(conn.Do("INFO")); err == nil {
			r.cleanAt = redisMark(info)
		}
		return err
	})
}

func (r *redis) data(ctx context.Context) (tables, error) {
	err := r.with(ctx, func(conn redigo.Conn, info string) error {
		if redisMark(info) == r.readAt {
			return nil
		}
		entries, err := dumpRedis(conn, info)
		if err != nil {
			return err
		}
		r.readAt, r.digests = redisMark(info), tables{}
		for _, e := range entries {
			r.digests.add(e.database, 1, e.key+"\x00"+e.value)
		}
		return nil
	})
	return r.digests, err
}

// serve makes every login that of the default user, who takes any password.
func (r *redis) serve(ctx context.Context, client net.Conn) error {
	server, err := r.dial(ctx)
	if err != nil {
		return err
	}
	client = r.acceptTLS(client)
	requests := bufio.NewReader(client)
	return relay(ctx, client, server, func() error {
		// A command is written as a reply is, so the driver can read one.
		from, to := redigo.NewConn(peeked{client, requests}, 0, 0), redigo.NewConn(server, 0, 0)
		if first, err := requests.Peek(1); err != nil || first[0] != '*' {
			_, err = requests.WriteTo(server)
			return err
		}
		for {
			words, err := redigo.Strings(from.Receive())
			if err != nil || len(words) == 0 {
				return err
			}
			words = r.withOwnLogin(words)
			if err := errors.Join(to.Send(words[0], redigo.Args{}.AddFlat(words[1:])...), to.Flush()); err != nil {
				return err
			}
		}
	})
}

func (r *redis) withOwnLogin(words []string) []string {
	switch {
	case strings.EqualFold(words[0], "AUTH") && len(words) > 1:
		r.sawPassword(words[len(words)-1])
		return []string{"AUTH", "default", "any"}
	case strings.EqualFold(words[0], "HELLO") && len(words) > 4 && strings.EqualFold(words[2], "AUTH"):
		r.sawPassword(words[4])
		words[3] = "default"
	}
	return words
}
