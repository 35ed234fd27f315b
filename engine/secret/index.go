package secret

import (
	"slices"
	"strings"
)

const (
	// pieceLength is the unit in which pieces of a secret are indexed, and shortestPiece the least that is masked without a sign of a cut.
	pieceLength   = 8
	shortestPiece = 10
	// longestCut bounds the search for a secret's remains beside a cut. Longer remains are found as pieces.
	longestCut = 200
)

// index finds any number of secrets in one pass over a text.
type index struct {
	// byHead and byTail list spellings by their first and last bytes.
	byHead, byTail map[string][]spelling
	pieces         map[string]bool
}

type spelling struct {
	text string
	*secret
}

func newIndex() index {
	return index{map[string][]spelling{}, map[string][]spelling{}, map[string]bool{}}
}

func (x index) add(s *secret, spellings ...string) {
	for _, text := range slices.Compact(spellings) {
		if len(text) >= shortest {
			head, tail := text[:shortest], text[len(text)-shortest:]
			x.byHead[head], x.byTail[tail] = append(x.byHead[head], spelling{text, s}), append(x.byTail[tail], spelling{text, s})
		}
	}
}

// addPieces takes the random parts of a value, of which no piece stands anywhere by chance.
func (x index) addPieces(value string) {
	for _, token := range randomTokens(value) {
		for i := 0; i+pieceLength <= len(token); i++ {
			x.pieces[token[i:i+pieceLength]] = true
		}
	}
}

// whole calls found for each whole spelling in line.
func (x index) whole(line string, found func(span, *secret)) {
	for i := 0; i+shortest <= len(line); i++ {
		for _, s := range x.byHead[line[i:i+shortest]] {
			if strings.HasPrefix(line[i:], s.text) {
				found(span{i, i + len(s.text)}, s.secret)
			}
		}
	}
}

// partial finds long pieces of secrets anywhere, and shorter ones where the line was cut.
func (x index) partial(line string) []span {
	var runs []span
	for i := 0; len(x.pieces) > 0 && i+pieceLength <= len(line); i++ {
		if x.pieces[line[i:i+pieceLength]] {
			runs = append(runs, span{i, i + pieceLength})
		}
	}
	spans := slices.DeleteFunc(merge(runs), func(s span) bool { return s.end-s.start < shortestPiece || isPlain(line[s.start:s.end]) })
	spans = append(spans, x.before(line, len(line), false)...)
	for _, mark := range []string{"…", "..."} {
		// Dots also end an ordinary sentence.
		certain := mark == "…"
		for _, at := range occurrences(line, mark) {
			spans = append(spans, x.before(line, len(strings.TrimSuffix(line[:at], " ")), certain)...)
			spans = append(spans, x.after(line, len(line)-len(strings.TrimPrefix(line[at+len(mark):], " ")), certain)...)
		}
	}
	return spans
}

// before finds the beginning of a secret that ends at a cut.
func (x index) before(line string, cut int, certain bool) []span {
	for start := max(cut-longestCut, 0); start+shortest <= cut; start++ {
		for _, s := range x.byHead[line[start:start+shortest]] {
			if rest := line[start:cut]; !s.common && strings.HasPrefix(s.text, rest) && (certain || isOdd(rest)) {
				return []span{{start, cut}}
			}
		}
	}
	return nil
}

// after finds the end of a secret that begins at a cut.
func (x index) after(line string, cut int, certain bool) []span {
	for end := min(cut+longestCut, len(line)); end-shortest >= cut; end-- {
		for _, s := range x.byTail[line[end-shortest:end]] {
			if rest := line[cut:end]; !s.common && strings.HasSuffix(s.text, rest) && (certain || isOdd(rest)) {
				return []span{{cut, end}}
			}
		}
	}
	return nil
}

// isOdd says that text is neither words nor the beginning of an address or a path.
func isOdd(text string) bool {
	return !isPlain(strings.Trim(text, "-_. ")) && !strings.Contains(text, ":/") && text[0] != '/'
}

func occurrences(text, part string) (places []int) {
	for at := 0; ; at += len(part) {
		next := strings.Index(text[at:], part)
		if next < 0 {
			return places
		}
		at += next
		places = append(places, at)
	}
}
