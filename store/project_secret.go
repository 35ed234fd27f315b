package store

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"net/url"
	"regexp"
	"strings"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
)

// The names of the secrets that Reprobe uses itself. No variable can have such
// a name, and the app is given none of them.
const (
	GitSecret     = ":git"
	PushSecret    = ":push"
	WebhookSecret = ":webhook"
)

const maxSecretBytes = 64 << 10

var variableName = regexp.MustCompile(`^[A-Za-z_]\w{0,127}$`)

type projectSecret struct {
	ProjectID int64  `gorm:"primaryKey"`
	Name      string `gorm:"primaryKey"`
	Sealed    []byte
	UpdatedAt time.Time
}

// GitCredentials open a private repository over HTTPS. Password may be a token.
type GitCredentials struct {
	Username, Password string
}

// SecretNames says which secrets a project has, and when each was last set.
func (s *Store) SecretNames(ctx context.Context, projectID int64) (map[string]time.Time, error) {
	var secrets []projectSecret
	err := s.db.WithContext(ctx).Omit("sealed").Where("project_id = ?", projectID).Find(&secrets).Error
	names := map[string]time.Time{}
	for _, secret := range secrets {
		names[secret.Name] = secret.UpdatedAt
	}
	return names, err
}

// Secret decrypts one secret, for Reprobe's own use and never for a page.
func (s *Store) Secret(ctx context.Context, projectID int64, name string) (string, error) {
	secret, err := take[projectSecret](s.db.WithContext(ctx).Where("project_id = ? AND name = ?", projectID, name))
	if err != nil {
		return "", err
	}
	return s.vault.open(secret)
}

// SetVariable stores a secret that the project's app gets as an environment variable.
func (s *Store) SetVariable(ctx context.Context, projectID int64, name, value string) error {
	return s.saveVariable(s.db.WithContext(ctx), projectID, name, value)
}

func (s *Store) saveVariable(tx *gorm.DB, projectID int64, name, value string) error {
	name = strings.TrimSpace(name)
	switch {
	case !variableName.MatchString(name):
		return invalid("variable", "A variable's name has letters, digits and underscores, and does not begin with a digit.")
	case value == "":
		return invalid("value", "The value is missing.")
	case len(value) > maxSecretBytes || strings.Contains(value, "\x00"):
		return invalid("value", "The value must be text of at most %d KB.", maxSecretBytes>>10)
	}
	return s.saveSecret(tx, projectID, name, value)
}

// NewPushSecret replaces the secret with which a git host signs the project's push webhooks.
func (s *Store) NewPushSecret(ctx context.Context, projectID int64) (string, error) {
	secret := rand.Text()
	return secret, s.saveSecret(s.db.WithContext(ctx), projectID, PushSecret, secret)
}

// SetWebhook stores the address to which the project's announcements go.
func (s *Store) SetWebhook(ctx context.Context, projectID int64, address string) error {
	address, err := oneLine("webhook", address, 2000)
	if err != nil {
		return err
	}
	if parsed, err := url.Parse(address); err != nil || parsed.Host == "" || parsed.Scheme != "https" && parsed.Scheme != "http" {
		return invalid("webhook", "The webhook must be an https:// or http:// URL.")
	}
	return s.saveSecret(s.db.WithContext(ctx), projectID, WebhookSecret, address)
}

// DeleteSecret forgets a secret of any kind.
func (s *Store) DeleteSecret(ctx context.Context, projectID int64, name string) error {
	return deleteSecret(s.db.WithContext(ctx), projectID, storable(name))
}

func deleteSecret(tx *gorm.DB, projectID int64, name string) error {
	return tx.Where("project_id = ? AND name = ?", projectID, name).Delete(&projectSecret{}).Error
}

func (s *Store) saveGitCredentials(tx *gorm.DB, projectID int64, git GitCredentials) error {
	git = GitCredentials{strings.TrimSpace(git.Username), strings.TrimSpace(git.Password)}
	if git.Password == "" {
		return nil
	}
	encoded, err := json.Marshal(git)
	if err != nil {
		return err
	}
	return s.saveSecret(tx, projectID, GitSecret, string(encoded))
}

func (s *Store) saveSecret(tx *gorm.DB, projectID int64, name, value string) error {
	secret := projectSecret{projectID, name, s.vault.seal(projectID, name, value), s.Now()}
	return tx.Clauses(clause.OnConflict{UpdateAll: true}).Create(&secret).Error
}

// loadSecrets gives a job what its clone and its app need. No secret leaves for a run elsewhere.
func (s *Store) loadSecrets(tx *gorm.DB, job *Job) error {
	if job.Run.Uploaded() {
		return nil
	}
	var secrets []projectSecret
	err := tx.Where("project_id = ? AND name NOT IN ?", job.Project.ID, []string{PushSecret, WebhookSecret}).Find(&secrets).Error
	if err != nil {
		return err
	}
	job.Secrets = map[string]string{}
	for _, secret := range secrets {
		value, err := s.vault.open(&secret)
		if err != nil {
			return err
		}
		if secret.Name != GitSecret {
			job.Secrets[secret.Name] = value
		} else if err := json.Unmarshal([]byte(value), &job.Git); err != nil {
			return err
		}
	}
	return nil
}

// UnreadableSecrets names a project's secrets that were stored under another key, as after a restore without it.
func (s *Store) UnreadableSecrets(ctx context.Context, projectID int64) (names []string, err error) {
	var secrets []projectSecret
	err = s.db.WithContext(ctx).Where("project_id = ?", projectID).Order("name").Find(&secrets).Error
	for _, secret := range secrets {
		if _, err := s.vault.open(&secret); err != nil {
			names = append(names, secret.Name)
		}
	}
	return names, err
}

// CheckKey fails when the secret that was stored last does not open.
func (s *Store) CheckKey(ctx context.Context) error {
	secret, err := take[projectSecret](s.db.WithContext(ctx).Order("updated_at DESC"))
	if errors.Is(err, ErrNotFound) {
		return nil
	}
	if err == nil {
		_, err = s.vault.open(secret)
	}
	return err
}
