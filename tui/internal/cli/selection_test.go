package cli

import (
	"os"
	"path/filepath"
	"testing"

	"agentgate/store"
	"agentgate/tui/internal/words"
)

func TestSelectionPaths(t *testing.T) {
	base, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	project, link := filepath.Join(base, "project"), filepath.Join(base, "link")
	if err := os.Mkdir(project, 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(project, link); err != nil {
		t.Fatal(err)
	}
	change := &store.Change{Files: []store.File{{Path: "README.md"}, {Path: "a:b,c"}, {Path: "src/README.md"}, {Path: "src/api/a.go"}}}

	for _, test := range []struct {
		cwd   string
		flags selectionFlags
		want  string
	}{
		{project, selectionFlags{only: []string{"src/", "./README.md"}}, "src/, README.md"},
		{project, selectionFlags{only: []string{"."}}, "README.md, a:b,c, src/README.md, src/api/a.go"},
		{project, selectionFlags{hunks: []string{"a:b,c:2,1"}}, "a:b,c:2,1"},
		{project + "/src", selectionFlags{only: []string{"README.md"}}, "README.md"},
		{project + "/src", selectionFlags{only: []string{"./README.md", "../a:b,c", "."}}, "src/README.md, a:b,c, src"},
		{project + "/src", selectionFlags{only: []string{"api"}, hunks: []string{"api/a.go:1"}}, "src/api, src/api/a.go:1"},
		{project + "/src", selectionFlags{only: []string{"ap"}}, "ap"},
		{link + "/src", selectionFlags{only: []string{"api"}}, "src/api"},
		{base, selectionFlags{only: []string{link + "/src/api", "./README.md", "/etc/passwd"}}, "src/api, README.md, /etc/passwd"},
	} {
		a := newApp(System{Getwd: func() (string, error) { return test.cwd, nil }})
		picks, err := test.flags.picks()
		here := a.placeIn(store.Task{Setup: store.Setup{Project: store.Text(project)}})
		if got := words.Selection(here.selectFrom(change, picks)); err != nil || got != test.want {
			t.Errorf("%v in %s: got %q (%v), want %q", test.flags, test.cwd, got, err, test.want)
		}
	}
}
