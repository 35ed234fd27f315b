package textfile

import (
	"slices"
	"strings"
)

var separators = strings.NewReplacer("_", "", "-", "", " ", "")

// Nearest gives the known word that is most like word, whatever its case and separators.
func Nearest(word string, known []string) string {
	fold := func(s string) []rune { return []rune(separators.Replace(strings.ToLower(s))) }
	typed := fold(word)
	typed = typed[:min(len(typed), 64)]
	best, bestScore := "", 0.0
	for _, candidate := range slices.Sorted(slices.Values(known)) {
		folded := fold(candidate)
		score := float64(EditDistance(typed, folded)) / float64(max(len(typed), len(folded), 1))
		if strings.Contains(string(typed), string(folded)) || strings.Contains(string(folded), string(typed)) {
			score /= 2
		}
		if best == "" || score < bestScore {
			best, bestScore = candidate, score
		}
	}
	return best
}

// EditDistance counts insertions, deletions, substitutions and swaps of neighbours.
func EditDistance(a, b []rune) int {
	rows := make([][]int, len(a)+1)
	for i := range rows {
		rows[i] = make([]int, len(b)+1)
		for j := range rows[i] {
			switch {
			case i == 0 || j == 0:
				rows[i][j] = i + j
			case a[i-1] == b[j-1]:
				rows[i][j] = rows[i-1][j-1]
			default:
				rows[i][j] = 1 + min(rows[i-1][j], rows[i][j-1], rows[i-1][j-1])
				if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
					rows[i][j] = min(rows[i][j], rows[i-2][j-2]+1)
				}
			}
		}
	}
	return rows[len(a)][len(b)]
}
