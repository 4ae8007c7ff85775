package sandbox

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// lay makes paths in a layer. A final slash makes a folder, a leading "-" a
// whiteout and a leading "@" a link to the layer's parent.
func lay(t *testing.T, layer, paths string) {
	t.Helper()
	for _, given := range strings.Fields(paths) {
		name := filepath.Join(layer, strings.TrimLeft(given, "-@"))
		err := os.MkdirAll(filepath.Dir(name), 0o755)
		switch {
		case err != nil:
		case isFolder(given):
			err = os.MkdirAll(name, 0o755)
		case given[0] == '-':
			err = syscall.Mknod(name, syscall.S_IFCHR, 0)
		case given[0] == '@':
			err = os.Symlink("..", name)
		default:
			err = os.WriteFile(name, nil, 0o644)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
}

func TestGone(t *testing.T) {
	lower := filepath.Join(t.TempDir(), "lower")
	lay(t, lower, "a.js src/b src/deep/c src/d.o src.txt doc/e out.o/f .git/HEAD @link")
	objects := func(_ context.Context, paths []string) (map[string]bool, error) {
		ignored := map[string]bool{}
		for _, name := range paths {
			ignored[name] = strings.Contains(name, ".o")
		}
		return ignored, nil
	}
	for upper, want := range map[string]string{
		"a.js new":               "",
		"-a.js -src/b":           "a.js src/b",
		"-src -src.txt":          "src.txt src/b src/deep/c",
		"-out.o -.git/HEAD":      "",
		"-a.js a.ts":             "",
		"-src/b lib/b":           "",
		"-src -doc lib/":         "doc/e",
		"-doc new.o/":            "doc/e",
		"-link":                  "link",
		"-link/lower -never-was": "",
	} {
		layers := Layers{Lower: lower, Dir: t.TempDir()}
		lay(t, layers.Upper(), upper)
		if gone, err := layers.Gone(t.Context(), objects); err != nil || strings.Join(gone, " ") != want {
			t.Errorf("%s: got %q, %v, want %s", upper, gone, err, want)
		}
	}
}
