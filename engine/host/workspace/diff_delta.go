package workspace

import (
	"bytes"
	"compress/zlib"
	"crypto/sha1"
	"encoding/binary"
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// deltaPatch is for a change on or just above a line with a secret. Git's delta
// names the bytes that stay by their place, so it quotes none. The masked hunks
// go first, for people to read, as text that git passes over.
func (f fileDiff) deltaPatch(header string) string {
	var text strings.Builder
	fmt.Fprintf(
		&text,
		"# This change to %s touches a line with a secret. It is shown masked, and git applies it from the delta below.\n",
		quotePath(f.path),
	)
	for line := range strings.Lines(f.maskedHunks) {
		if strings.HasPrefix(line, "@@") {
			line = "# " + line
		}
		text.WriteString(line)
	}
	kind, delta := "delta", deltaOf(f.before, f.after)
	// Git takes no delta that leaves nothing.
	if len(f.after) == 0 {
		kind, delta = "literal", nil
	}
	fmt.Fprintf(&text, "%sindex %s..%s\nGIT binary patch\n%s %d\n", header, blobID(f.before), blobID(f.after), kind, len(delta))
	var packed bytes.Buffer
	packer := zlib.NewWriter(&packed)
	_, _ = packer.Write(delta) // A buffer takes everything.
	_ = packer.Close()
	for line := range slices.Chunk(packed.Bytes(), len(lineLengths)) {
		text.WriteString(base85Line(line))
	}
	return text.String() + "\n"
}

func blobID(content []byte) string {
	if content == nil {
		return strings.Repeat("0", 2*sha1.Size)
	}
	return fmt.Sprintf("%x", sha1.Sum(fmt.Appendf(nil, "blob %d\x00%s", len(content), content)))
}

// deltaOf writes the "deltified representation" of gitformat-pack(5).
func deltaOf(before, after []byte) []byte {
	const copyOp, longestCopy, shortestCopy = 0xBF, 0xFFFF, 4
	delta := binary.AppendUvarint(binary.AppendUvarint(nil, uint64(len(before))), uint64(len(after)))
	keep := func(start, end int) {
		for ; start < end; start += longestCopy {
			delta = binary.LittleEndian.AppendUint32(append(delta, copyOp), uint32(start))
			delta = binary.LittleEndian.AppendUint16(delta, uint16(min(end-start, longestCopy)))
		}
	}
	at := 0
	for _, edit := range udiff.Lines(string(before), string(after)) {
		keep(at, edit.Start)
		at = edit.End
		// A new line may hold the secret of the line that it replaces, so all that the file already has is copied.
		for rest := []byte(edit.New); len(rest) > 0; {
			known := sort.Search(len(rest), func(n int) bool { return !bytes.Contains(before, rest[:n+1]) })
			if known < shortestCopy {
				delta, rest = append(delta, 1, rest[0]), rest[1:]
				continue
			}
			start := bytes.Index(before, rest[:known])
			keep(start, start+known)
			rest = rest[known:]
		}
	}
	keep(at, len(before))
	return delta
}

const (
	lineLengths = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	base85      = "0123456789" + lineLengths + "!#$%&()*+-;<=>?@^_`{|}~"
)

func base85Line(data []byte) string {
	line := []byte{lineLengths[len(data)-1]}
	for group := range slices.Chunk(data, 4) {
		var padded [4]byte
		var digits [5]byte
		copy(padded[:], group)
		for i, n := len(digits)-1, binary.BigEndian.Uint32(padded[:]); i >= 0; i, n = i-1, n/85 {
			digits[i] = base85[n%85]
		}
		line = append(line, digits[:]...)
	}
	return string(line) + "\n"
}
