package main

import (
	"bytes"
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"reprobe/store"
	"reprobe/store/storetest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"
)

const gitToken = "the-repository-token"

// serveGitOverHTTPS runs git's own backend behind TLS and a token. It gives the URL, and the variable that trusts it.
func serveGitOverHTTPS(t *testing.T, repository string) (address, variable string) {
	git, err := exec.LookPath("git")
	require.NoError(t, err)
	backend := &cgi.Handler{Path: git, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + repository, "GIT_HTTP_EXPORT_ALL=1"}}
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, token, _ := r.BasicAuth(); token != gitToken {
			w.Header().Set("WWW-Authenticate", "Basic")
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		backend.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	authority := filepath.Join(t.TempDir(), "authority.pem")
	require.NoError(t, os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	return server.URL + "/.git", "GIT_SSL_CAINFO=" + authority
}

// serveGitOverSSH admits one key to `git upload-pack`. It gives the URL, and the variable that has ssh use that key.
func serveGitOverSSH(t *testing.T, repository string) (address, variable string) {
	_, key, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	signer, err := ssh.NewSignerFromKey(key)
	require.NoError(t, err)
	config := &ssh.ServerConfig{PublicKeyCallback: func(_ ssh.ConnMetadata, offered ssh.PublicKey) (*ssh.Permissions, error) {
		if !bytes.Equal(offered.Marshal(), signer.PublicKey().Marshal()) {
			return nil, errors.New("unknown key")
		}
		return &ssh.Permissions{}, nil
	}}
	config.AddHostKey(signer)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go uploadPack(conn, config, repository)
		}
	}()

	block, err := ssh.MarshalPrivateKey(key, "")
	require.NoError(t, err)
	identity, hosts := filepath.Join(t.TempDir(), "id"), filepath.Join(t.TempDir(), "known_hosts")
	require.NoError(t, os.WriteFile(identity, pem.EncodeToMemory(block), 0o600))
	require.NoError(t, os.WriteFile(hosts, []byte(knownhosts.Line([]string{listener.Addr().String()}, signer.PublicKey())+"\n"), 0o600))
	return fmt.Sprintf("ssh://git@%s/shop.git", listener.Addr()),
		fmt.Sprintf("GIT_SSH_COMMAND=ssh -F /dev/null -o BatchMode=yes -o IdentitiesOnly=yes -i %s -o UserKnownHostsFile=%s", identity, hosts)
}

func uploadPack(conn net.Conn, config *ssh.ServerConfig, repository string) {
	defer conn.Close()
	_, sessions, requests, err := ssh.NewServerConn(conn, config)
	if err != nil {
		return
	}
	go ssh.DiscardRequests(requests)
	for session := range sessions {
		channel, requests, err := session.Accept()
		if err != nil {
			return
		}
		for request := range requests {
			if _ = request.Reply(request.Type == "exec", nil); request.Type != "exec" {
				continue
			}
			git := exec.Command("git", "upload-pack", repository)
			git.Stdin, git.Stdout = channel, channel
			_ = git.Run()
			_, _ = channel.SendRequest("exit-status", false, ssh.Marshal(struct{ Status uint32 }{uint32(git.ProcessState.ExitCode())}))
			channel.Close()
		}
	}
}

func TestPrivateRepositoriesAreCloned(t *testing.T) {
	t.Parallel()
	app := &gatedApp{t: t, dir: t.TempDir()}
	// With no app in it, a run ends as soon as it has its clone.
	require.NoError(t, os.WriteFile(filepath.Join(app.dir, "README.md"), []byte("Nothing yet.\n"), 0o644))
	app.commit()
	overHTTPS, trust := serveGitOverHTTPS(t, app.dir)
	overSSH, identity := serveGitOverSSH(t, app.dir)
	address := storetest.MigratedURL(t)
	db, cmd := storetest.Open(t, address), reprobeProcess(t, "serve", "--data-dir", t.TempDir(), "--database-url", address)
	cmd.Env = append(cmd.Env, trust, identity)
	server := launchProcess(t, cmd)
	run := func(name, source, token string) *store.Run {
		project := server.api("POST", "/projects", map[string]string{"name": name, "source": source, "token": token})
		return db.WaitForRun(server.startRun(project.ID))
	}

	for _, cloned := range []*store.Run{run("https", overHTTPS, gitToken), run("ssh", overSSH, "")} {
		assert.Equal(t, store.Done, cloned.State, cloned.Cause)
		assert.Equal(t, "trunk", cloned.Branch)
		assert.Len(t, cloned.Commit, 40)
	}
	refused := run("wrong token", overHTTPS, "a-wrong-token")
	assert.Equal(t, store.Failed, refused.State)
	assert.Contains(t, refused.Cause, "refused those given")
	assert.NotRegexp(t, "a-wrong-token|"+gitToken, server.printed()+refused.Cause)
}
