package snapshot

import (
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestIgnored(t *testing.T) {
	f := newFixture(t)
	f.write(".gitignore", "\ufeff*.log\r\nbuild/\r\n/vendor\r\nsub2\r\n!keep.bak\r\n")
	f.write("src/.gitignore", "!wanted.log\n")
	f.write(f.base+"/outside/.gitignore", "*\n")
	f.write(f.home+"/.config/git/ignore", "*.bak\n")
	f.sh("mkdir ../lib; cd ../lib; echo '*.o' >.gitignore\n" + commitOne)
	f.sh(commitOne + `echo local >>.git/info/exclude; mkdir -p build; touch tracked.log build/tracked; git add -f tracked.log build/tracked
		ln -s ../outside link; git submodule -q add ../lib sub; git submodule -q add -f ../lib sub2; git init -q vendor/dep`)
	s := f.take("t1")
	f.write(".gitignore", "*\n")

	ignored := []string{
		":odd.log", "a.bak", "a.log", "a/build/", "build/new", "link/a.log", "local", "new/deep/a.log",
		"sub/a.o", "sub2/a.o", "vendor/", "vendor/dep/a",
	}
	others := []string{
		"", "/", ".", "../a.log", "/a.log", "file", "*", "a.o", "a/build", "a/vendor", "build/", "build/tracked", "keep.bak",
		"link/a", "src/wanted.log", "sub/a.log", "sub2/new", "tracked.log", "file/below",
	}
	got := must(s.Ignored(t.Context(), slices.Concat(ignored, others)))
	f.equal(strings.Join(slices.Sorted(maps.Keys(got)), " "), strings.Join(ignored, " "))
	f.equal(f.inside(s, "git check-ignore a.bak"), "a.bak")

	f.check(os.RemoveAll(f.path(".git")))
	if got := must(f.take("t1").Ignored(t.Context(), []string{"a.log"})); len(got) > 0 {
		t.Error("rules were honoured outside git")
	}
}

func TestIgnoredAgreesWithGit(t *testing.T) {
	f := newFixture(t)
	f.sh("git init -q")
	var paths []string
	parts := []string{"a", "b", "ab", "1", "a ", "]", "-", "*", "!a", "é"}
	for _, x := range parts {
		for _, y := range parts {
			paths = append(paths, x+y, x+"/"+y, "a/"+x+"/"+y, x+"/b/a/"+y)
		}
	}
	term := rapid.SampledFrom([]string{
		"a", "b", "a", "*", "?", "a*", "*b", "**", "**", "[ab]", "[!a]", "[]-b]", "[a-]*", "[[:digit:]]", "[[:x:]]", "[a", `\*`, `a\ `, `\!a`, "??", `a\`,
	})
	line := rapid.Custom(func(r *rapid.T) string {
		return rapid.SampledFrom([]string{"", "", "!", "/", "!/", "#"}).Draw(r, "start") +
			strings.Join(rapid.SliceOfN(term, 1, 3).Draw(r, "terms"), "/") +
			rapid.SampledFrom([]string{"", "", "/", " ", "\r"}).Draw(r, "end")
	})
	rapid.Check(t, func(r *rapid.T) {
		for range 5 {
			for _, name := range []string{".gitignore", "a/.gitignore"} {
				f.write(name, strings.Join(rapid.SliceOfN(line, 1, 4).Draw(r, name), "\n"))
			}
			cmd := exec.Command("git", "check-ignore", "--no-index", "-z", "--stdin")
			cmd.Dir, cmd.Env, cmd.Stdin = f.root, f.options.Env, strings.NewReader(strings.Join(paths, "\x00"))
			out, _ := cmd.Output() // it fails when nothing is ignored
			want := strings.Split(string(out), "\x00")
			got := must((&Snapshot{Dir: f.root}).Ignored(t.Context(), paths))
			for _, path := range paths {
				if got[path] != slices.Contains(want, path) {
					r.Fatalf("ignored[%q] = %v, unlike git", path, got[path])
				}
			}
		}
	})
}

func TestLargeIgnoredFolders(t *testing.T) {
	f := newFixture(t)
	f.policy("limits: {ignored_folder: 1KiB, snapshot: 100KiB}")
	large := strings.Repeat("x", 200<<10)
	f.write(".gitignore", "target/\nbuild/\nsmall/\n")
	f.write("target/debug/app", large)
	f.write("build/out/app", large)
	f.write("build/scripts/make", "tracked")
	f.write("small/file", "x")
	f.write("data/file", large[:2000])
	f.sh("git init -q; git add -f . ':!*/app'; git commit -qm one")
	for range 3 {
		s := f.take("t1")
		f.equal(names(s), ".gitignore build build/scripts build/scripts/make data data/file small small/file")
		f.wantNotice(s, "build, target", "limits.ignored_folder")
		f.equal(f.inside(s, "git status -s"), "")
	}
	if l := f.store.lineages[f.opts().lineageKey()]; len(l.recall.oversize.entries) != 2 {
		t.Error("the large folders would be measured again")
	}
	f.write("target/debug/app", "cleaned")
	if got := names(f.take("t1")); !strings.HasSuffix(got, "target/debug/app") {
		t.Errorf("a folder that shrank is still left out: %s", got)
	}
}

func FuzzRules(f *testing.F) {
	f.Add("a/**/[[:alpha:]x-z]\\ \n!*.c/", "a/b/c")
	f.Fuzz(func(t *testing.T, text, path string) {
		rules := (*ignoreRules)(nil).extend("", []byte(text))
		if rules.extend("", []byte("!*")).ignores(path, rules.ignores(path, true)) {
			t.Error("an inner rule did not outrank an outer one")
		}
	})
}
