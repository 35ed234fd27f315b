package store

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/sha256"
	"errors"
	"fmt"
)

// ErrWrongKey says that a secret was stored under another key than this process has.
var ErrWrongKey = errors.New(
	"a secret was stored under another key: give every server and worker the same REPROBE_SECRET_KEY, or enter the secret again",
)

// vault encrypts with AES-256-GCM. A value is bound to its project and name, so a copied row does not open.
type vault struct{ cipher cipher.AEAD }

func newVault(secretKey string) (vault, error) {
	key, err := hkdf.Key(sha256.New, []byte(secretKey), nil, "reprobe project secrets", 32)
	if err != nil {
		return vault{}, err
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return vault{}, err
	}
	gcm, err := cipher.NewGCMWithRandomNonce(block)
	return vault{gcm}, err
}

func (v vault) seal(projectID int64, name, value string) []byte {
	return v.cipher.Seal(nil, nil, []byte(value), fmt.Appendf(nil, "%d/%s", projectID, name))
}

func (v vault) open(secret *projectSecret) (string, error) {
	value, err := v.cipher.Open(nil, nil, secret.Sealed, fmt.Appendf(nil, "%d/%s", secret.ProjectID, secret.Name))
	if err != nil {
		return "", ErrWrongKey
	}
	return string(value), nil
}
