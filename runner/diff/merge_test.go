package diff_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"agentgate/runner/diff"
)

func git(dir string, args ...string) *exec.Cmd {
	cmd := exec.Command("git", args...)
	cmd.Dir = dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_CEILING_DIRECTORIES=" + filepath.Dir(dir)}
	return cmd
}

func gitMerge(t *rapid.T, dir string, base, ours, theirs []byte) (merged []byte, clean bool) {
	for name, data := range map[string][]byte{"base": base, "ours": ours, "theirs": theirs} {
		if err := os.WriteFile(filepath.Join(dir, name), data, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	merged, err := git(dir, "merge-file", "-p", "ours", "base", "theirs").Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); err != nil && (!ok || exit.ExitCode() > 127) {
		t.Fatal(err)
	}
	return merged, err == nil
}

// With distinct lines there is one shortest diff, so the verdicts must agree too.
func TestMergeAgreesWithGit(t *testing.T) {
	dir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		n := 0
		fresh := rapid.Map(rapid.SampledFrom([]string{"\n", "\r\n", "\xe9\n"}), func(end string) []byte { n++; return fmt.Appendf(nil, "new %d%s", n, end) })
		base := numbered(rapid.IntRange(20, 60).Draw(t, "lines"), func(i int) string { return fmt.Sprintln(i) })
		base = base[:len(base)-rapid.IntRange(0, 1).Draw(t, "unended")]
		shared := edited(t, base, fresh)
		ours, theirs := edited(t, shared, fresh), edited(t, shared, fresh)

		want, clean := gitMerge(t, dir, base, ours, theirs)
		got := diff.Merge(base, ours, theirs)
		if clean != (got.Conflicts() == nil) {
			t.Fatalf("conflicts at %v, and git gives\n%s", got.Conflicts(), want)
		}
		if clean && (!bytes.Equal(got.Theirs(), want) || !bytes.Equal(got.Marked("", ""), want)) {
			t.Fatalf("got %q, want %q", got.Theirs(), want)
		}
	})
}

func TestCleanMergesOfCodeAgreeWithGit(t *testing.T) {
	dir := t.TempDir()
	base := numbered(12, func(i int) string { return fmt.Sprintf("func f%d() {\n\tif x%d {\n\t\treturn\n\t}\n}\n\n", i, i) })
	line := rapid.SampledFrom([][]byte{[]byte("\n"), []byte("}\n"), []byte("\t}\n"), []byte("\t\treturn\n"), []byte("\tnew()\n")})
	compared := 0
	rapid.Check(t, func(t *rapid.T) {
		ours, theirs := edited(t, base, line), edited(t, base, line)
		got := diff.Merge(base, ours, theirs)
		if want, clean := gitMerge(t, dir, base, ours, theirs); clean && got.Conflicts() == nil {
			if compared++; !bytes.Equal(got.Theirs(), want) {
				t.Fatalf("got %q, want %q", got.Theirs(), want)
			}
		}
	})
	if compared < 30 {
		t.Errorf("only %d merges were clean", compared)
	}
}

func TestMergeWithNothingToReconcile(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		base, next := text().Draw(t, "base"), text().Draw(t, "next")
		for _, sides := range [][2][]byte{{base, next}, {next, base}, {next, next}} {
			m := diff.Merge(base, sides[0], sides[1])
			if m.Conflicts() != nil || !bytes.Equal(m.Theirs(), next) || !bytes.Equal(diff.Carry(base, sides[0], sides[1]), next) {
				t.Fatalf("%q gives %q with conflicts at %v", sides, m.Theirs(), m.Conflicts())
			}
		}
	})
}

func TestConflicts(t *testing.T) {
	for name, c := range map[string]struct {
		base, ours, theirs      string
		lines                   []int
		marked, result, carried string
	}{
		"the same line": {
			"a\nb\nc\n", "0\na\nb\nX\n", "a\nb\nY\n", []int{4},
			"0\na\nb\n<<<<<<< o\nX\n=======\nY\n>>>>>>> t\n", "0\na\nb\nY\n", "0\na\nb\nY\n",
		},
		"lines that touch": {
			"a\nb\n", "A\nb\n", "a\nB\n", []int{1},
			"<<<<<<< o\nA\nb\n=======\na\nB\n>>>>>>> t\n", "a\nB\n", "A\nB\n",
		},
		"insertions that partly agree": {
			"", "a\nX\nz\n", "a\nY\nz\n", []int{2},
			"a\n<<<<<<< o\nX\n=======\nY\n>>>>>>> t\nz\n", "a\nY\nz\n", "a\nY\nz\n",
		},
		"CRLF and no last line end": {
			"a\r\nb", "a\r\nX", "a\r\nY", []int{2},
			"a\r\n<<<<<<< o\r\nX\r\n=======\r\nY\r\n>>>>>>> t\r\n", "a\r\nY", "a\r\nY",
		},
		"a line after one that lost its end": {
			"a\n", "a", "a\nb\n", []int{1},
			"<<<<<<< o\na\n=======\na\nb\n>>>>>>> t\n", "a\nb\n", "a\nb\n",
		},
	} {
		base, ours, theirs := []byte(c.base), []byte(c.ours), []byte(c.theirs)
		m := diff.Merge(base, ours, theirs)
		if !slices.Equal(m.Conflicts(), c.lines) {
			t.Errorf("%s: conflicts at %v, want %v", name, m.Conflicts(), c.lines)
		}
		got := [3]string{string(m.Marked("o", "t")), string(m.Theirs()), string(diff.Carry(base, ours, theirs))}
		if want := [3]string{c.marked, c.result, c.carried}; got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}
