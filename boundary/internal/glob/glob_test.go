package glob_test

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"agentgate/boundary/internal/glob"
)

func list(t testing.TB, texts ...string) (l glob.List) {
	t.Helper()
	for _, text := range texts {
		p, err := glob.Parse(text)
		if err != nil {
			t.Fatalf("%q: %v", text, err)
		}
		l = append(l, p)
	}
	return l
}

func TestMatch(t *testing.T) {
	for _, c := range []struct{ patterns, in, out string }{
		{"*.log", "a.log x/y/.log a.log/b", "a.logs log"},
		{"/a", "a a/b", "x/a ab"},
		{"./a", "a", "x/a"},
		{"a/b", "a/b a/b/c", "x/a/b a"},
		{"a/", "a/b x/a/b", "a x/a"},
		{"src/**", "src/a src/a/b", "src x/src/a"},
		{"a/**/b", "a/b a/x/y/b/c", "a/x/bb"},
		{"**", "a a/b", ""},
		{".", "a a/b", ""},
		{"{a,b/{c,d}}.go", "x/a.go b/d.go", "x/b/c.go"},
		{"[!a-c]? [x-] [-y]z", "dé - -z", "ax w"},
		{`\*\{a\}`, "*{a}", "x{a}"},
		{"s !s/ok s/ok/key", "s/a s/ok/key", "s/ok s/ok/a"},
	} {
		l := list(t, strings.Fields(c.patterns)...)
		for _, name := range strings.Fields(c.in + " " + c.out) {
			if got, want := l.Match(name) >= 0, slices.Contains(strings.Fields(c.in), name); got != want {
				t.Errorf("%s on %s: got %v", c.patterns, name, got)
			}
		}
	}
}

func TestBadPatterns(t *testing.T) {
	for _, text := range []string{"", "!", "[a", "{a,b", "../a", "a//b", "~/a", " a", `src\main`, `src\**`, `a\`, "[[:alpha:]]", strings.Repeat("{a,b}", 40)} {
		if _, err := glob.Parse(text); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

func randomPattern(r *rand.Rand) string {
	pieces := []string{"a", "b", "ab", "*", "a*", "*b", "?", "**", "[ab]"}
	segments := make([]string, 1+r.IntN(3))
	for i := range segments {
		segments[i] = pieces[r.IntN(len(pieces))]
	}
	return []string{"", "", "/"}[r.IntN(3)] + strings.Join(segments, "/") + []string{"", "", "/"}[r.IntN(3)]
}

func allPaths() []string {
	names := []string{"a", "b", "ab"}
	for i := 0; strings.Count(names[i], "/") < 3; i++ {
		names = append(names, names[i]+"/a", names[i]+"/b", names[i]+"/ab")
	}
	return names
}

func TestAgreesWithGit(t *testing.T) {
	dir := t.TempDir()
	git := func(input string, args ...string) string {
		cmd := exec.Command("git", append([]string{"-c", "core.excludesFile=", "-c", "core.ignoreCase=false"}, args...)...)
		cmd.Dir, cmd.Stdin = dir, strings.NewReader(input)
		out, err := cmd.Output()
		if err != nil && cmd.ProcessState.ExitCode() != 1 { // 1 is no match
			t.Fatal(err)
		}
		return string(out)
	}
	git("", "init", "-q")
	r, names := rand.New(rand.NewPCG(1, 2)), allPaths()
	for range 80 {
		pattern := randomPattern(r)
		if err := os.WriteFile(filepath.Join(dir, ".gitignore"), []byte(pattern+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
		ignored, l := strings.Fields(git(strings.Join(names, "\n"), "check-ignore", "--stdin")), list(t, pattern)
		for _, name := range names {
			if got := l.Match(name) >= 0; got != slices.Contains(ignored, name) {
				t.Fatalf("%s on %s: got %v, unlike git", pattern, name, got)
			}
		}
	}
}

func TestShortcutsAgreeWithMatch(t *testing.T) {
	r, names := rand.New(rand.NewPCG(3, 4)), allPaths()
	for range 200 {
		texts := []string{randomPattern(r), "!" + randomPattern(r), randomPattern(r)}[:1+r.IntN(3)]
		l, inner := list(t, texts...), list(t, randomPattern(r))
		within := inner[0].Within(l)
		for _, name := range names {
			in := l.Match(name) >= 0
			if within && !in && inner.Match(name) >= 0 {
				t.Fatalf("%s is said to be within %v, but %s is not", inner[0].Text, texts, name)
			}
			for folder := path.Dir(name); folder != "."; folder = path.Dir(folder) {
				if in && !l.Some(folder) || !in && l.All(folder) {
					t.Fatalf("%v: %s is judged otherwise than its folder %s", texts, name, folder)
				}
			}
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("{a,[!b-]}/**/*.go", "!a [b]/{c}* ")
	f.Fuzz(func(t *testing.T, text, name string) {
		if p, err := glob.Parse(text); err == nil {
			glob.List{p}.Match(name)
		}
		if filepath.IsLocal(name) && path.Clean(name) == name && name != "." && len(name) < 400 {
			if list(t, glob.Escape(name)).Match(name) < 0 {
				t.Fatalf("%q does not match %q", glob.Escape(name), name)
			}
		}
	})
}
