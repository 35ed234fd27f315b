// Package secret finds the secrets that an app can get hold of, and masks them in all that leaves a run.
package secret

import (
	"encoding/base64"
	"maps"
	"slices"
	"strings"
	"sync"
)

// Mask stands where a secret stood.
const Mask = "***"

// shortest is the length under which a value stands in too much else to be looked for in text.
const shortest = 4

// Masker knows the secrets of one run. It is safe for concurrent use.
type Masker struct {
	mu      sync.RWMutex
	secrets map[string]*secret
	index   index
	// source is the app's code, and names are the words of its routes and file names.
	source []string
	names  map[string]bool
	// paths replaces the pairs in roots.
	roots []string
	paths *strings.Replacer
	// given are the values that the owner called secret, and params the config's values for the parameters of routes.
	given  []string
	params map[string]map[string]string
}

type secret struct {
	// plain says that it reads like a word or a number, and so could be part of a name.
	plain bool
	// common says that it also is an everyday word, or one of the app's. Masking
	// that everywhere would give it away, so it is masked only where it stands as a credential.
	common bool
	// guessed says that it is a word in the source which only its place makes a secret. A step may send it.
	guessed bool
}

// NewMasker knows no secret yet, but for those that show by their look.
func NewMasker() *Masker {
	return &Masker{secrets: map[string]*secret{}, index: newIndex(), names: map[string]bool{}, paths: strings.NewReplacer()}
}

// Add takes in secrets, such as the tokens of a login. Of "Bearer TOKEN" it takes the token, and of a URL its password.
func (m *Masker) Add(values ...string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, value := range values {
		for _, part := range partsOf(value) {
			m.add(part, false)
		}
	}
}

func (m *Masker) add(value string, guessed bool) {
	if known := m.secrets[value]; value == "" || value == Mask || known != nil && (guessed || !known.guessed) {
		return
	}
	s := &secret{plain: isPlain(value), guessed: guessed}
	s.common = guessed || len(value) < shortest || s.plain && (isEveryday(value) || m.names[value] || m.usedAsName(value))
	m.secrets[value] = s
	// Output is masked line by line, and a headline has its spaces evened out.
	for line := range strings.Lines(value) {
		if line = strings.TrimSpace(line); !strings.HasPrefix(line, "-----") {
			m.index.add(s, line, strings.Join(strings.Fields(line), " "), strings.ReplaceAll(line, " ", "+"))
		}
	}
	if !s.common {
		m.index.add(&secret{}, inBase64(value)...)
		m.index.addPieces(value)
	}
}

// inBase64 gives the characters that the value alone decides, at each of the three places where it can begin.
func inBase64(value string) (spellings []string) {
	for shift := range 3 {
		encoded := base64.RawStdEncoding.EncodeToString([]byte("  "[:shift] + value))
		if own := encoded[(shift*8+5)/6 : (shift+len(value))*8/6]; len(own) >= pieceLength {
			spellings = append(spellings, own)
		}
	}
	return spellings
}

// AddRoot names a throwaway copy, whose path is taken out of all text.
func (m *Masker) AddRoot(root string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.roots = append(m.roots, "file://"+root+"/", "", root+"/", "", root, ".")
	m.paths = strings.NewReplacer(m.roots...)
}

// Values lists the secrets that are masked wherever they stand.
func (m *Masker) Values() []string {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return slices.DeleteFunc(slices.Sorted(maps.Keys(m.secrets)), func(value string) bool { return m.secrets[value].common })
}

// Text makes text fit to leave the run: without secrets, the copy's path, NUL or invalid UTF-8.
func (m *Masker) Text(text string) string {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.text(text, inProse)
}

func (m *Masker) text(text string, in place) string {
	if in == inStep {
		return cover(text, m.find(text, in))
	}
	text = m.paths.Replace(text)
	return strings.ToValidUTF8(strings.ReplaceAll(cover(text, m.find(text, in)), "\x00", "\uFFFD"), "\uFFFD")
}

// Find lists the secrets in text, as they are spelt there.
func (m *Masker) Find(text string) (found []string) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	for _, s := range m.find(text, inProse) {
		found = append(found, text[s.start:s.end])
	}
	return found
}

// Code masks the known secrets in source code, and changes nothing else.
func (m *Masker) Code(text string) string {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return cover(text, m.find(text, inCode))
}

func cover(text string, spans []span) string {
	if len(spans) == 0 {
		return text
	}
	var covered strings.Builder
	at := 0
	for _, s := range spans {
		covered.WriteString(text[at:s.start] + Mask)
		at = s.end
	}
	return covered.String() + text[at:]
}
