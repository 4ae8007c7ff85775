package environ

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestGet(t *testing.T) {
	env := []string{"A=1", "AB=2", "A=3=4", "B=5", "B="}
	for name, want := range map[string]string{"A": "3=4", "AB": "2", "B": "", "C": "", "A=3": ""} {
		if got := Get(env, name); got != want {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
}

func TestPrograms(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	for name, mode := range map[string]os.FileMode{
		"tool": 0o755, "relative/tool": 0o755, "plain/tool": 0o644, "folder/tool/x": 0o755, "first/tool": 0o755, "second/tool": 0o755,
	} {
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, nil, mode); err != nil {
			t.Fatal(err)
		}
	}
	env := []string{strings.ReplaceAll("PATH=:.:relative:@/plain:@/folder:@/absent:@/first:@/second", "@", dir)}
	want := []string{dir + "/first/tool", dir + "/second/tool"}
	if got := slices.Collect(Programs(env, "tool")); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if got, found := LookPath(env, "tool"); got != want[0] || !found {
		t.Errorf("the first is %q, want %q", got, want[0])
	}
	if got, found := LookPath(env, "other"); found {
		t.Errorf("found %s", got)
	}
}
