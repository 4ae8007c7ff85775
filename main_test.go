package main

import (
	"flag"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"agentgate/testdata/harness"
	"agentgate/testdata/harness/surface"
)

// TestEndToEnd drives the real binary against a real engine. See docs/testing.md.
func TestEndToEnd(t *testing.T) {
	rig := harness.New(t)
	if harness.WithComponents() {
		rig.Run(t, "testdata/components")
		rig.RunBackends(t, "testdata/backends", "docs/reference/backends.md")
		rig.RunEachAgent(t, "testdata/components/each-agent")
	}
	rig.Run(t, "testdata/script")
	rig.RunManual(t, "testdata/manual", manualPages(t))
}

func TestEveryLinkOfTheManualResolves(t *testing.T) {
	pages := manualPages(t)
	prose, targets := map[string]string{}, map[string]bool{}
	for _, page := range pages {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		prose[page] = regexp.MustCompile("(?ms)^```.*?^```$").ReplaceAllString(string(text), "")
		for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(prose[page], -1) {
			words := regexp.MustCompile(`[^\pL\pN _-]`).ReplaceAllString(strings.ToLower(heading[1]), "")
			targets[page+"#"+strings.ReplaceAll(words, " ", "-")] = true
		}
	}
	linked := map[string]bool{"README.md": true}
	for _, page := range pages {
		for _, link := range regexp.MustCompile(`\]\(([^):#]*)(#[^)]*)?\)`).FindAllStringSubmatch(prose[page], -1) {
			file, anchor := page, link[2]
			if link[1] != "" {
				file = path.Join(path.Dir(page), link[1])
				linked[file] = true
			}
			if _, err := os.Stat(file); err != nil || anchor != "" && !targets[file+anchor] {
				t.Errorf("%s links to %s, which is not there", page, file+anchor)
			}
		}
	}
	for _, page := range pages {
		if !linked[page] {
			t.Errorf("no page links to %s", page)
		}
	}
}

func manualPages(t *testing.T) []string {
	t.Helper()
	pages := []string{"README.md"}
	err := fs.WalkDir(os.DirFS("."), "docs", func(name string, _ fs.DirEntry, err error) error {
		if path.Ext(name) == ".md" {
			pages = append(pages, name)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return pages
}

func TestTopLevel(t *testing.T) {
	want := []string{
		"Makefile", "README.md", "boundary", "docs", "go.mod", "go.sum", "main.go",
		"main_test.go", "policies", "runner", "store", "testdata", "tui",
	}
	entries, err := os.ReadDir(".")
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, entry := range entries {
		if name := entry.Name(); !strings.HasPrefix(name, ".") && name != "agentgate" && name != "dist" {
			got = append(got, name)
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("the top level is\n%q, want\n%q", got, want)
	}
}

func TestImportsPointOneWay(t *testing.T) {
	below := map[string][]string{
		".":        {"tui", "runner", "testdata"},
		"tui":      {"runner", "boundary", "policies", "store"},
		"runner":   {"boundary", "policies", "store"},
		"boundary": {"policies"},
		"testdata": {"runner", "store"},
	}
	for _, file := range sourceFiles(t) {
		from := topFolder(path.Dir(file.path))
		for _, imported := range file.imports {
			rest, ours := strings.CutPrefix(imported, "agentgate/")
			if to := topFolder(rest); ours && to != from && !slices.Contains(below[from], to) {
				t.Errorf("%s imports %s, but %s may import only %q", file.path, imported, from, below[from])
			}
		}
	}
}

func TestEveryPackageHasAComment(t *testing.T) {
	commented := map[string]bool{}
	for _, file := range sourceFiles(t) {
		if dir := path.Dir(file.path); !strings.HasSuffix(file.path, "_test.go") {
			commented[dir] = commented[dir] || file.doc != ""
		}
	}
	for dir, ok := range commented {
		if !ok {
			t.Errorf("the package in %s has no comment", dir)
		}
	}
}

var update = flag.Bool("update", false, "add new exported names to their list")

// Other modules may use whatever is exported outside an internal folder.
func TestExportedNamesAreListed(t *testing.T) {
	const list = "testdata/exported.txt"
	text, err := os.ReadFile(list)
	if err != nil {
		t.Fatal(err)
	}
	listed := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' })
	exported := exportedNames(t)
	for _, line := range listed {
		if !slices.Contains(exported, line) {
			t.Errorf("this has gone or changed, but has to keep working: %s", line)
		}
	}
	added := slices.DeleteFunc(exported, func(line string) bool { return slices.Contains(listed, line) })
	if *update {
		all := slices.Sorted(slices.Values(append(listed, added...)))
		if err := os.WriteFile(list, []byte(strings.Join(all, "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if len(added) > 0 {
		t.Errorf("unexport these, or promise to keep them with `go test -run Exported . -update`:\n%s", strings.Join(added, "\n"))
	}
}

func exportedNames(t *testing.T) (lines []string) {
	t.Helper()
	seen := map[string]bool{}
	for _, file := range sourceFiles(t) {
		dir := path.Dir(file.path)
		if seen[dir] || topFolder(dir) == "testdata" || slices.Contains(strings.Split(dir, "/"), "internal") {
			continue
		}
		seen[dir] = true
		more, err := surface.Of(dir)
		if err != nil {
			t.Fatal(err)
		}
		lines = append(lines, more...)
	}
	return lines
}

func topFolder(dir string) string {
	top, _, _ := strings.Cut(dir, "/")
	return top
}

type sourceFile struct {
	path, doc string
	imports   []string
}

// sourceFiles reads every Go file, whatever its build tags, apart from the inputs of packages' tests.
func sourceFiles(t *testing.T) (files []sourceFile) {
	t.Helper()
	err := filepath.WalkDir(".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && (entry.Name()[0] == '.' || strings.HasSuffix(name, "/testdata")):
			return fs.SkipDir
		case path.Ext(name) != ".go":
			return nil
		}
		syntax, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ImportsOnly|parser.ParseComments)
		if err != nil {
			return err
		}
		file := sourceFile{path: name, doc: syntax.Doc.Text()}
		for _, spec := range syntax.Imports {
			imported, _ := strconv.Unquote(spec.Path.Value) // the parser has checked it
			file.imports = append(file.imports, imported)
		}
		files = append(files, file)
		return nil
	})
	if err != nil || len(files) == 0 {
		t.Fatalf("found %d Go files: %v", len(files), err)
	}
	return files
}
