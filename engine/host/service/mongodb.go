package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"go.mongodb.org/mongo-driver/v2/bson"
)

// mongodb is a replica set of one, since transactions and change streams need that.
type mongodb struct {
	*site
	daemon
	saved map[namespace]collection
	// cleanAt and readAt are the server's marks at the last restore, and when digests was read.
	cleanAt, readAt string
	digests         tables
	// keys holds what each password that was tried comes to in a login.
	keys sync.Map
}

type namespace struct{ database, name string }

type collection struct {
	view      bool
	options   bson.D
	indexes   []bson.Raw
	hash      string
	documents []bson.Raw
}

func (c collection) shape() string { return fmt.Sprint(c.options, c.indexes) }

type hello struct {
	Primary   bool `bson:"ismaster"`
	LastWrite struct {
		OpTime struct{ TS bson.Timestamp } `bson:"opTime"`
	} `bson:"lastWrite"`
}

func (m *mongodb) start(ctx context.Context) (string, error) {
	program := findProgram("mongod")
	if program == "" {
		return "", notInstalled(MongoDB)
	}
	set := cmp.Or(m.ReplicaSet, "rs0")
	words := append([]string{program, "--dbpath", m.dir, "--bind_ip", m.socket(), "--replSet", set}, strings.Fields(
		`--nounixsocket --quiet --oplogSize 64 --wiredTigerCacheSizeGB 0.25 --networkMessageCompressors disabled
		--setParameter diagnosticDataCollectionEnabled=false --setParameter writePeriodicNoops=false`)...)
	var build struct{ Version string }
	err := m.launch(ctx, m.site, words, func() error {
		return m.with(ctx, func(c *mongoConn) { c.run("admin", doc("buildInfo", 1), &build) })
	})
	if err != nil {
		return "", err
	}
	// Clients go on to the address that the member has, so that is the front's.
	config := doc("_id", set, "writeConcernMajorityJournalDefault", false, "members", bson.A{doc("_id", 0, "host", m.address)})
	if err := m.with(ctx, func(c *mongoConn) { c.run("admin", doc("replSetInitiate", config), nil) }); err != nil {
		return "", err
	}
	return build.Version, m.await(ctx, func() error {
		var state hello
		if err := m.with(ctx, func(c *mongoConn) { c.run("admin", doc("isMaster", 1), &state) }); err != nil || state.Primary {
			return err
		}
		return errors.New("it takes no writes")
	})
}

// mark changes with every write.
func (c *mongoConn) mark() string {
	var state hello
	c.run("admin", doc("isMaster", 1), &state)
	return fmt.Sprint(state.LastWrite.OpTime.TS)
}

// collections describes the app's, and those that it keeps in the admin database, as it does if its URL names that.
func (c *mongoConn) collections() map[namespace]collection {
	var listed struct{ Databases []struct{ Name string } }
	c.run("admin", doc("listDatabases", 1, "nameOnly", true), &listed)
	found := map[namespace]collection{}
	for _, database := range listed.Databases {
		if database.Name == "local" || database.Name == "config" {
			continue
		}
		for _, raw := range c.all(database.Name, doc("listCollections", 1)) {
			var info struct {
				Name, Type string
				Options    bson.D
			}
			if c.err = cmp.Or(c.err, bson.Unmarshal(raw, &info)); strings.HasPrefix(info.Name, "system.") {
				continue
			}
			described := collection{view: info.Type == "view", options: info.Options}
			if !described.view {
				described.indexes = c.all(database.Name, doc("listIndexes", info.Name))
				described.documents = c.all(database.Name, doc("find", info.Name))
			}
			content := tables{}
			for _, document := range described.documents {
				content.add("", 1, string(document))
			}
			described.hash = content[""].String()
			found[namespace{database.Name, info.Name}] = described
		}
	}
	return found
}

func (m *mongodb) checkpoint(ctx context.Context) error {
	return m.with(ctx, func(c *mongoConn) { m.cleanAt, m.saved = c.mark(), c.collections() })
}

func (m *mongodb) restore(ctx context.Context) error {
	// A transaction outlives its client, and would keep its locks. This command may well report that it killed itself.
	_ = m.with(ctx, func(c *mongoConn) { c.run("admin", doc("killAllSessions", bson.A{}), nil) })
	return m.with(ctx, func(c *mongoConn) {
		if c.mark() == m.cleanAt {
			return
		}
		now := c.collections()
		for at, current := range now {
			if saved, ok := m.saved[at]; !ok || saved.shape() != current.shape() {
				c.run(at.database, doc("drop", at.name), nil)
				delete(now, at)
			}
		}
		for at, saved := range m.saved {
			current, exists := now[at]
			switch {
			case !exists:
				c.create(at, saved)
			case current.hash == saved.hash:
				continue
			default:
				c.run(at.database, doc("delete", at.name, "deletes", bson.A{doc("q", doc(), "limit", 0)}), nil)
			}
			c.insert(at, saved.documents)
		}
		if mark := c.mark(); c.err == nil {
			m.cleanAt = mark
		}
	})
}

func (c *mongoConn) create(at namespace, saved collection) {
	c.run(at.database, slices.Concat(doc("create", at.name), saved.options), nil)
	if len(saved.indexes) > 0 {
		c.run(at.database, doc("createIndexes", at.name, "indexes", saved.indexes), nil)
	}
}

func (c *mongoConn) insert(at namespace, documents []bson.Raw) {
	const largestBatch = 1 << 20
	for len(documents) > 0 {
		count, size := 1, len(documents[0])
		for ; count < len(documents) && size+len(documents[count]) < largestBatch; count++ {
			size += len(documents[count])
		}
		c.run(at.database, doc("insert", at.name, "documents", documents[:count], "bypassDocumentValidation", true, "writeConcern", doc("w", 1)), nil)
		documents = documents[count:]
	}
}

func (m *mongodb) data(ctx context.Context) (tables, error) {
	err := m.with(ctx, func(c *mongoConn) {
		mark := c.mark()
		if mark == m.readAt {
			return
		}
		found := tables{}
		for at, described := range c.collections() {
			// A driver makes an empty collection whenever it likes, which is no change of data.
			if len(described.documents) > 0 {
				found.add(at.name, int64(len(described.documents)), described.hash)
			}
		}
		if c.err == nil {
			m.readAt, m.digests = mark, found
		}
	})
	return m.digests, err
}
