package words

import (
	"slices"
	"testing"

	"agentgate/store"
)

func TestInstalls(t *testing.T) {
	lock := store.Entry{Content: store.Digest{1}}
	c := &store.Change{Files: []store.File{{Path: "Cargo.lock", Before: lock}, {Path: "go.sum", After: lock}, {Path: "my web/package-lock.json", After: lock}}}
	want := []string{
		"go.sum changes: once it is applied, run `go mod download` in its folder",
		"\"my web/package-lock.json\" changes: once it is applied, run `npm ci` in its folder",
	}
	if got := Installs(c, nil); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	if got := Installs(c, store.Selection{{Path: "go.sum"}}); !slices.Equal(got, want[:1]) {
		t.Errorf("for a selection, got %q", got)
	}
}
