package expect

import (
	"regexp"

	"reprobe/engine/textfile"
)

var (
	idWords = regexp.MustCompile(`(id|ids|key|hash|etag|rev)$`)
	// opaque finds a token in a text, such as the id in a link.
	opaque = regexp.MustCompile(`(?i)[0-9a-f]{8}`)
)

// generated says whether the app makes its data up at each boot, as a seed script with
// a faker does. Then what two boots agree on, such as a flag, they agree on by chance.
// The first document is of one boot, and the last two are of the other.
func (d drafter) generated(documents []*node) bool {
	if len(documents) < 3 {
		return false
	}
	fields := map[string]bool{}
	d.collectGenerated(fields, "", documents[0], documents[len(documents)-2], documents[len(documents)-1])
	// One such field may be the process's own mark, among data that is steady.
	return len(fields) > 1
}

// collectGenerated names the fields that a restart changes and asking again does not.
// Ids and times are left out, since they are new also where the data is fixed.
func (d drafter) collectGenerated(fields map[string]bool, name string, before, after, again *node) {
	if after == nil || again == nil || before.Kind != after.Kind || volatileName(name) {
		return
	}
	switch before.Kind {
	case textfile.Object:
		for _, member := range before.Items {
			d.collectGenerated(fields, member.Key, member, after.Get(member.Key), again.Get(member.Key))
		}
	case textfile.List:
		for i := range min(len(before.Items), len(after.Items), len(again.Items)) {
			d.collectGenerated(fields, name, before.Items[i], after.Items[i], again.Items[i])
		}
	default:
		isID := idWords.MatchString(words(name)) && before.Kind != textfile.Bool || before.Kind == textfile.String && opaque.MatchString(before.Text)
		if before.Text != after.Text && after.Text == again.Text && !isID && d.lasts(name, before) {
			fields[name] = true
		}
	}
}
