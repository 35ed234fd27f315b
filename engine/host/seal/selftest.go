package seal

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"

	"reprobe/engine/host/proc"
)

// SelfTest tries the seal out on a command of r's, and says why it does not hold,
// if it does not. Reprobe can write to the folder outside, and r's commands must not.
func SelfTest(ctx context.Context, r proc.Runner, outside string) error {
	if r.Sandbox() == "" {
		return errors.New("there is no sandbox (neither bubblewrap nor Landlock)")
	}
	const behind, standIn = "the server behind the seal", "its stand-in"
	var greeters [2]*net.TCPAddr
	for i, words := range []string{behind, standIn} {
		listener, err := net.Listen("tcp4", "127.0.0.1:0")
		if err != nil {
			return fmt.Errorf("listen on loopback: %w", err)
		}
		defer listener.Close()
		go greet(listener, words)
		greeters[i] = listener.Addr().(*net.TCPAddr)
	}
	s, err := New(Options{Service: func(_ context.Context, _ string, port int) string {
		if port != greeters[0].Port {
			return ""
		}
		return greeters[1].String()
	}})
	if err != nil {
		return err
	}
	defer s.Close()

	canary := filepath.Join(outside, "canary")
	r.Supervisor = s.ForApp()
	var output strings.Builder
	err = r.Run(ctx, proc.Command{
		Shell: "(: <> " + proc.Quote(canary) + ") 2> /dev/null; :", Dir: "/", Greet: greeters[0].Port, Output: &output,
	})
	switch said := strings.TrimSpace(output.String()); {
	case err != nil && said != "":
		return errors.New(strings.TrimPrefix(strings.TrimPrefix(said, standIn), "reprobe: "))
	case err != nil:
		return err
	case !strings.HasPrefix(said, standIn):
		return errors.New("a connection got past the filter")
	case os.Remove(canary) == nil:
		return errors.New("a write got past the sandbox")
	case s.RefusedWrite("readonly database", "/", r.Files()) != canary:
		return errors.New("the system calls of a sandboxed process cannot be read")
	}
	return nil
}

func greet(listener net.Listener, words string) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		_, _ = conn.Write([]byte(words)) // The test fails if they do not arrive.
		conn.Close()
	}
}
