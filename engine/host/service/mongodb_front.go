package service

import (
	"context"
	"crypto/hmac"
	"crypto/md5"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/base64"
	"fmt"
	"hash"
	"net"
	"slices"
	"strings"

	"go.mongodb.org/mongo-driver/v2/bson"
)

// serve answers logins itself, since the server has no users, and passes all else on.
func (m *mongodb) serve(ctx context.Context, client net.Conn) error {
	server, err := m.dial(ctx)
	if err != nil {
		return err
	}
	client = m.acceptTLS(client)
	return relay(ctx, client, server, func() error {
		login := scram{server: m}
		for {
			request, err := readMessage(client)
			if err != nil {
				return err
			}
			if answer := login.answer(request.body()); answer != nil {
				err = writeMessage(client, request.id(), answer)
			} else {
				_, err = server.Write(request)
			}
			if err != nil {
				return err
			}
		}
	})
}

// scram is the server's side of one login (RFC 5802). The client checks that the
// server knows its password, so each one that the app may have is tried.
type scram struct {
	server          *mongodb
	mechanism, user string
	// said is the conversation so far, which both sides sign.
	said string
}

const (
	scramSalt = "reprobe-throwaway-mongo-salt"
	// scramIterations is the least that drivers take.
	scramIterations = 4096
)

// answer is nil for a command that is no part of a login.
func (s *scram) answer(command bson.Raw) bson.D {
	first, err := command.IndexErr(0)
	if err != nil || first.Key() != "saslStart" && first.Key() != "saslContinue" {
		return nil
	}
	var step struct {
		Mechanism string
		Payload   []byte
	}
	_ = bson.Unmarshal(command, &step) // What cannot be read is refused below.
	payload := string(step.Payload)
	reply := func(text string, done bool) bson.D {
		return doc("conversationId", int32(1), "done", done, "payload", []byte(text), "ok", 1.0)
	}
	if first.Key() == "saslStart" {
		_, bare, _ := strings.Cut(payload, ",,")
		user, nonce, _ := strings.Cut(strings.TrimPrefix(bare, "n="), ",r=")
		challenge := fmt.Sprintf("r=%s%s,s=%s,i=%d", nonce, rand.Text(), base64.StdEncoding.EncodeToString([]byte(scramSalt)), scramIterations)
		s.mechanism, s.user, s.said = step.Mechanism, strings.NewReplacer("=2C", ",", "=3D", "=").Replace(user), bare+","+challenge
		return reply(challenge, false)
	}
	final, proof, _ := strings.Cut(payload, ",p=")
	for _, password := range slices.Concat(s.server.Passwords, []string{s.user}) {
		if expected, signature := s.sign(password, s.said+","+final); expected == proof {
			s.server.sawPassword(password)
			return reply("v="+signature, true)
		}
	}
	return doc("ok", 0.0, "code", int32(18), "codeName", "AuthenticationFailed",
		"errmsg", "Authentication failed: Reprobe's throwaway MongoDB did not find this password in the app's settings or source.")
}

// sign gives the proof that a client with this password sends, and the signature that it expects back.
func (s *scram) sign(password, conversation string) (proof, signature string) {
	algorithm := func() hash.Hash { return sha256.New() }
	if s.mechanism == "SCRAM-SHA-1" {
		algorithm, password = sha1.New, fmt.Sprintf("%x", md5.Sum([]byte(s.user+":mongo:"+password)))
	}
	mac := func(key []byte, text string) []byte {
		h := hmac.New(algorithm, key)
		h.Write([]byte(text))
		return h.Sum(nil)
	}
	salted, known := s.server.keys.Load(s.mechanism + password)
	if !known {
		salted, _ = pbkdf2.Key(algorithm, password, []byte(scramSalt), scramIterations, algorithm().Size()) // The length is valid.
		s.server.keys.Store(s.mechanism+password, salted)
	}
	clientKey, stored := mac(salted.([]byte), "Client Key"), algorithm()
	stored.Write(clientKey)
	subtle.XORBytes(clientKey, clientKey, mac(stored.Sum(nil), conversation))
	encode := base64.StdEncoding.EncodeToString
	return encode(clientKey), encode(mac(mac(salted.([]byte), "Server Key"), conversation))
}
