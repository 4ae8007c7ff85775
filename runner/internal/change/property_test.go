package change_test

import (
	"bytes"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"agentgate/runner/diff"
	"agentgate/runner/internal/change"
	"agentgate/runner/internal/land"
	"agentgate/store"
)

// An author makes random edits. No line that it writes is like any other, so
// each can be followed.
type author struct {
	t     *rapid.T
	lines int
	// targets are what its links point to.
	targets []string
}

func (a *author) line() string {
	a.lines++
	return fmt.Sprintf("line %d.\n", a.lines)
}

// spread draws a number below n, without rapid's liking for small ones.
func (a *author) spread(n int) int { return rapid.IntRange(0, 1<<16).Draw(a.t, "n") * 7919 % n }

// place draws a path, and clears it and the way to it.
func (a *author) place(f folder) string {
	path := f.dir
	for _, name := range rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b c", "é\n", "-d"}), 1, 3).Draw(a.t, "path") {
		if info, err := os.Lstat(path); err != nil || !info.IsDir() {
			check(a.t, os.RemoveAll(path))
			check(a.t, os.Mkdir(path, 0o755))
		}
		path = filepath.Join(path, name)
	}
	check(a.t, os.RemoveAll(path))
	return path
}

func (a *author) work(f folder, least, most int) {
	for range rapid.IntRange(least, most).Draw(a.t, "steps") {
		var texts []string
		for name, about := range f.files(false) {
			if strings.HasSuffix(about, ".\n") {
				texts = append(texts, filepath.Join(f.dir, name))
			}
		}
		slices.Sort(texts)
		if len(texts) > 0 && a.spread(5) > 1 {
			a.alter(f, texts[a.spread(len(texts))])
		} else {
			a.create(a.place(f))
		}
	}
}

func (a *author) create(path string) {
	var text string
	switch a.spread(9) {
	case 1:
		check(a.t, os.Symlink(rapid.SampledFrom(a.targets).Draw(a.t, "target"), path))
		return
	case 2:
		check(a.t, os.Mkdir(path, 0o755))
		return
	case 3:
		return
	case 4:
		text = a.line() + "\x00"
	default:
		for range 24 {
			text += a.line()
		}
	}
	check(a.t, os.WriteFile(path, []byte(text), 0o644))
}

func (a *author) alter(f folder, path string) {
	data, err := os.ReadFile(path)
	check(a.t, err)
	switch a.spread(7) {
	case 1:
		check(a.t, os.Chmod(path, rapid.SampledFrom([]fs.FileMode{0o755, 0o644}).Draw(a.t, "mode")))
		return
	case 2:
		check(a.t, os.Remove(path))
		path = a.place(f)
	default:
		lines := diff.Lines(data)
		for range 2 {
			at := a.spread(len(lines))
			lines = slices.Replace(lines, at, at+a.spread(2), []byte(a.line()))
		}
		data = bytes.Join(lines, nil)
	}
	check(a.t, os.WriteFile(path, data, 0o644))
}

// some draws a selection that can stand alone, or nothing.
func (a *author) some(c *store.Change) (picks store.Selection) {
	for _, f := range c.Files {
		if n := a.spread(4); n == 1 && len(f.Hunks) > 1 {
			picks = append(picks, store.Pick{Path: f.Path, Hunks: []int{1 + a.spread(len(f.Hunks))}})
		} else if n < 3 {
			picks = append(picks, store.Pick{Path: f.Path})
		}
	}
	if _, err := land.Normalize(c, picks); err != nil {
		return nil
	}
	return picks
}

func property(t *testing.T, holds func(*author, *rig)) {
	propertyWithLinksTo(t, []string{"a", "../b c", "."}, holds)
}

func propertyWithLinksTo(t *testing.T, targets []string, holds func(*author, *rig)) {
	t.Parallel()
	tempDir := t.TempDir
	rapid.Check(t, func(t *rapid.T) {
		a := &author{t: t, targets: targets}
		holds(a, startIn(t, tempDir(), "", func(f folder) { a.work(f, 4, 10) }))
	})
}

func TestApprovingEverythingGivesTheStage(t *testing.T) {
	property(t, func(a *author, r *rig) {
		for range 3 {
			a.work(r.task, 1, 5)
			r.approve(r.change())
			sameFiles(a.t, "the project", r.project.files(true), r.task.files(true))
			r.expect()
		}
	})
}

// The links dangle, since git looks through one that a folder is about to
// replace, and may refuse the patch for what it finds there.
func TestGitApplyGivesTheStage(t *testing.T) {
	propertyWithLinksTo(t, []string{"x", "../y"}, func(a *author, r *rig) {
		a.work(r.task, 1, 8)
		var patch bytes.Buffer
		check(a.t, diff.Patch(a.t.Context(), &patch, r.contents, r.change()))
		check(a.t, os.WriteFile(r.project.dir+".patch", patch.Bytes(), 0o600))
		// A patch cannot remove the empty folders that stand in a file's way.
		r.project.sh("find . -mindepth 1 -type d -empty -delete; git apply --allow-empty ../project.patch")
		sameFiles(a.t, "the project", r.project.files(false), r.task.files(false))
	})
}

func TestUndoRestoresTheProjectAndAsksNothing(t *testing.T) {
	property(t, func(a *author, r *rig) {
		before := r.project.files(true)
		a.work(r.task, 1, 8)
		c := r.change()
		r.approve(c, a.some(c)...)()
		sameFiles(a.t, "the project", r.project.files(true), before)
		r.expect()
	})
}

// Whatever was decided and refreshed, a change starts from the project as it is,
// so it lands with no merge, and no denied line comes back to a file that stood.
func TestOnlyWhatIsNewIsProposed(t *testing.T) {
	property(t, func(a *author, r *rig) {
		for range 4 {
			a.work(r.task, 1, 4)
			if a.spread(2) == 1 {
				a.work(r.project, 1, 3)
				r.refresh()
			}
			c := r.change()
			merges, clashes, err := r.tree().Foresee(a.t.Context(), c, nil)
			if len(merges)+len(clashes) > 0 || err != nil {
				a.t.Fatalf("%q merges in %q and clashes in %v: %v", outline(c), merges, clashes, err)
			}
			if picks := a.some(c); picks == nil {
				r.deny(c)
			} else {
				r.approve(c, picks...)
			}
			r.expect()
		}
		project := r.project.files(false)
		for name, about := range r.task.files(false) {
			if strings.HasSuffix(about, ".\n") && strings.HasSuffix(project[name], ".\n") && lastLine(about) == lastLine(project[name]) {
				_, text, _ := strings.Cut(about, " ")
				line := a.line()
				check(a.t, os.WriteFile(filepath.Join(r.task.dir, name), []byte(text+line), 0))
				project[name] += line
			}
		}
		r.approve(r.change())
		sameFiles(a.t, "the project", r.project.files(false), project)
	})
}

func lastLine(text string) string { return text[strings.LastIndex(text, "line"):] }

func TestRefreshOfAnIdleTaskGivesTheProject(t *testing.T) {
	property(t, func(a *author, r *rig) {
		a.work(r.task, 0, 3)
		r.approve(r.change())
		for range 2 {
			a.work(r.project, 1, 6)
			refreshed, _ := r.refresh()
			equal(a.t, "the conflicts", refreshed.Conflicts, nil)
			sameFiles(a.t, "the stage", r.task.files(true), r.project.files(true))
			r.expect()
		}
	})
}

func TestRefreshLosesNoWork(t *testing.T) {
	property(t, func(a *author, r *rig) {
		for range 2 {
			first := a.lines + 1
			a.work(r.task, 1, 4)
			last, before := a.lines, fmt.Sprint(r.task.files(false))
			a.work(r.project, 1, 4)
			r.refresh()
			after := strings.Join(slices.Collect(maps.Values(r.task.files(false))), "")
			for n := first; n <= last; n++ {
				if line := fmt.Sprintf("line %d.", n); strings.Contains(before, line) && !strings.Contains(after, line) {
					a.t.Fatalf("the task's %q is gone", line)
				}
			}
		}
		if c := r.change(); !change.Empty(c) {
			r.approve(c)
		}
		sameFiles(a.t, "the project", r.project.files(false), r.task.files(false))
	})
}
