package repair

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	openai "github.com/sashabaranov/go-openai"

	"reprobe/engine/prose"
)

// Model is a language model behind an OpenAI-compatible endpoint. It proposes
// patches and reviews them. Make one for each run: it stops calling an endpoint that keeps failing.
type Model struct {
	client    *openai.Client
	name, key string
	timeout   time.Duration
	// pause is the first wait before a busy endpoint is asked again.
	pause time.Duration
	// unusable says what is wrong with the settings.
	unusable error
	failures atomic.Int32
}

const (
	defaultModelTimeout = 2 * time.Minute
	maxFailures         = 2
	// maxQuotedRunes bounds each of a model's sentences in a report.
	maxQuotedRunes = 300
)

// ModelSettings say which model to ask. The zero value asks none.
type ModelSettings struct {
	URL, Name, Key string
	// Timeout is a duration such as "90s", or empty.
	Timeout string
}

// ReadModelSettings reads REPROBE_MODEL_URL, REPROBE_MODEL, REPROBE_MODEL_KEY and REPROBE_MODEL_TIMEOUT.
func ReadModelSettings(getenv func(string) string) ModelSettings {
	read := func(name string) string { return strings.TrimSpace(getenv(name)) }
	return ModelSettings{read("REPROBE_MODEL_URL"), read("REPROBE_MODEL"), read("REPROBE_MODEL_KEY"), read("REPROBE_MODEL_TIMEOUT")}
}

// NewModel gives nil for settings with neither an address nor a name. Those that cannot be used are reported by each call.
func NewModel(settings ModelSettings) *Model {
	address, name := settings.URL, settings.Name
	if address == "" && name == "" {
		return nil
	}
	m := &Model{name: name, key: settings.Key, timeout: defaultModelTimeout, pause: time.Second}
	if text := settings.Timeout; text != "" {
		if m.timeout, _ = time.ParseDuration(text); m.timeout <= 0 {
			m.unusable = fmt.Errorf("REPROBE_MODEL_TIMEOUT is %q, and should be a duration such as 90s", text)
		}
	}
	endpoint, err := url.Parse(address)
	switch {
	case err != nil || endpoint.Host == "" || endpoint.Scheme != "http" && endpoint.Scheme != "https":
		m.unusable = errors.New("REPROBE_MODEL_URL should be an address such as http://localhost:11434/v1")
		return m
	case name == "":
		m.unusable = errors.New("REPROBE_MODEL is not set: it names the model to ask")
	}
	// The library appends its path to the address as text, so the query is put back afterwards.
	base := url.URL{Scheme: endpoint.Scheme, User: endpoint.User, Host: endpoint.Host}
	base.Path = strings.TrimSuffix(cmp.Or(strings.TrimRight(endpoint.Path, "/"), "/v1"), "/chat/completions")
	config := openai.DefaultConfig(m.key)
	config.BaseURL, config.HTTPClient = base.String(), modelTransport{m, endpoint.RawQuery}
	m.client = openai.NewClientWithConfig(config)
	return m
}

func (m *Model) String() string { return strings.TrimSpace("model " + m.name) }

// ask puts one question, and reads the JSON object in the answer into result.
func (m *Model) ask(ctx context.Context, instructions, question string, result any) error {
	if m.unusable != nil {
		return m.unusable
	}
	if m.failures.Load() >= maxFailures {
		return errors.New("it was not asked again after failing twice")
	}
	bounded, cancel := context.WithTimeout(ctx, m.timeout)
	defer cancel()
	answer, err := m.client.CreateChatCompletion(bounded, openai.ChatCompletionRequest{Model: m.name, Messages: []openai.ChatCompletionMessage{
		{Role: openai.ChatMessageRoleSystem, Content: instructions},
		{Role: openai.ChatMessageRoleUser, Content: question},
	}})
	if err != nil {
		m.failures.Add(1)
		return m.explain(ctx, err)
	}
	m.failures.Store(0)
	text, err := finishedText(answer)
	if err != nil {
		return err
	}
	return decodeAnswer(text, result)
}

func statusOf(err error) (status int, message string) {
	if refused, ok := errors.AsType[*openai.APIError](err); ok {
		return refused.HTTPStatusCode, refused.Message
	}
	if refused, ok := errors.AsType[*openai.RequestError](err); ok {
		return refused.HTTPStatusCode, ""
	}
	return 0, ""
}

// explain words a failure without the endpoint's address or key, since it goes into the report.
func (m *Model) explain(ctx context.Context, err error) error {
	status, message := statusOf(err)
	if m.key != "" {
		message = strings.ReplaceAll(message, m.key, "***")
	}
	switch transport, unreachable := errors.AsType[*url.Error](err); {
	case ctx.Err() != nil:
		return ctx.Err()
	case status != 0:
		return errors.New(
			strings.TrimSuffix(fmt.Sprintf("it answered %d %s: %s", status, http.StatusText(status), prose.Line(message, maxQuotedRunes)), ": "),
		)
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("it gave no answer in %s", m.timeout)
	case unreachable:
		return fmt.Errorf("it could not be reached: %w", transport.Err)
	}
	return errors.New("its answer was not a chat completion")
}
