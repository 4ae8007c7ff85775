package redact

import (
	"bytes"
	"maps"
	"slices"
	"sync"

	"agentgate/boundary/internal/token"
)

// A table is the secrets that a masker knows at one time. It never changes.
type table struct {
	byFirst map[byte][]secret
	starts  pairs
}

// pairs has a bit for the first two bytes of each thing that is looked for, so
// that most places are ruled out by one look.
type pairs [1 << 16 / 8]byte

func (p *pairs) add(a, b byte)      { p[int(a)<<5|int(b>>3)] |= 1 << (b & 7) }
func (p *pairs) has(a, b byte) bool { return p[int(a)<<5|int(b>>3)]&(1<<(b&7)) != 0 }

type secret struct {
	what string
	form []byte
}

var shapesOnly = sync.OnceValue(func() *table {
	t := &table{byFirst: map[byte][]secret{}}
	for _, prefix := range token.Prefixes() {
		t.starts.add(prefix[0], prefix[1])
	}
	return t
})

func (t *table) with(what string, forms [][]byte) *table {
	more := *t
	more.byFirst = maps.Clone(t.byFirst)
	for _, form := range forms {
		same := more.byFirst[form[0]]
		if !slices.ContainsFunc(same, func(s secret) bool { return bytes.Equal(s.form, form) && (s.what != "" || what == "") }) {
			more.byFirst[form[0]] = append(slices.Clip(same), secret{what, form})
			more.starts.add(form[0], form[1])
		}
	}
	return &more
}

// skip returns the first position from i on at which a secret could start. The
// last byte always could.
func (t *table) skip(text []byte, i int) int {
	if i > 0 && text[i-1] == ':' {
		return i
	}
	for ; i+1 < len(text); i++ {
		if text[i] == ':' || t.starts.has(text[i], text[i+1]) {
			break
		}
	}
	return i
}
