package diff

import (
	"bytes"
	"testing"
)

func FuzzMerge(f *testing.F) {
	f.Add([]byte("a\nb\nc\nd"), []byte("A\r\nb\nc\nd"), []byte("a\nb\nc\nD\n"))
	f.Fuzz(func(t *testing.T, base, ours, theirs []byte) {
		for _, m := range []Merged{Merge(base, base, theirs), Merge(base, theirs, base), Merge(base, theirs, theirs)} {
			if !bytes.Equal(m.Theirs(), theirs) || len(m.Conflicts()) > 0 {
				t.Errorf("one edit of %q gives %q, want %q", base, m.Marked("a", "b"), theirs)
			}
		}
		if one, other := Merge(base, ours, theirs), Merge(base, theirs, ours); len(one.Conflicts()) != len(other.Conflicts()) {
			t.Errorf("it gives %q one way round, and %q the other", one.Marked("a", "b"), other.Marked("a", "b"))
		}
	})
}
