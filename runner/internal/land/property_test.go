package land

import (
	"bytes"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"agentgate/runner"
	"agentgate/runner/diff"
	"agentgate/store"
)

// check runs a property on fixed random trees, unless -rapid.seed asks for others.
func check(t *testing.T, property func(t *rapid.T, dir string)) {
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "60", "rapid.nofailfile": "true"} {
			if err := flag.Set(name, value); err != nil {
				t.Fatal(err)
			}
		}
	}
	t.Parallel()
	rapid.Check(t, func(r *rapid.T) { property(r, t.TempDir()) })
}

// Few names, so that files and folders often take each other's places.
func drawPath(t *rapid.T) string {
	return strings.Join(rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b c", "-é\n"}), 1, 3).Draw(t, "path"), "/")
}

func drawText(t *rapid.T, from string) string {
	var text strings.Builder
	for i, line := range diff.Lines([]byte(from)) {
		switch rapid.IntRange(0, 30).Draw(t, "fate") {
		case 11:
		case 12:
			fmt.Fprintf(&text, "new\xe9 %d\r\n%s", i, line)
		case 13, 14:
			fmt.Fprintf(&text, "changed %d\n", i)
		default:
			text.Write(line)
		}
	}
	return text.String()
}

func drawNode(t *rapid.T) node {
	long := strings.Repeat(numbered().data, 2) + "no line feed"
	mode := rapid.SampledFrom([]fs.FileMode{0o644, 0o755, 0o600}).Draw(t, "mode")
	return rapid.SampledFrom([]node{{long, mode}, {long, mode}, {"", mode}, {"\x00\x01", mode}, link("in"), link("../out"), folder(0o755)}).Draw(t, "node")
}

// put places n, removing whatever is in its way.
func put(tree files, p string, n node) {
	maps.DeleteFunc(tree, func(q string, held node) bool {
		return strings.HasPrefix(q, p+"/") || strings.HasPrefix(p, q+"/") && !held.mode.IsDir()
	})
	tree[p] = n
}

func drawMeeting(t *rapid.T) meeting {
	before := files{}
	for range rapid.IntRange(2, 8).Draw(t, "files") {
		put(before, drawPath(t), drawNode(t))
	}
	after := maps.Clone(before)
	for _, p := range slices.Sorted(maps.Keys(before)) {
		if n := before[p]; rapid.IntRange(0, 3).Draw(t, "goes") == 3 {
			delete(after, p)
		} else if n.mode.IsRegular() {
			after[p] = node{drawText(t, n.data), rapid.SampledFrom([]fs.FileMode{n.mode, 0o755}).Draw(t, "mode")}
		}
	}
	for range rapid.IntRange(0, 4).Draw(t, "new") {
		put(after, drawPath(t), drawNode(t))
	}
	m := meeting{before: before.complete(), after: after.complete(), now: before}
	lone := func(in, notIn files) (paths []string) {
		for _, p := range slices.Sorted(maps.Keys(in)) {
			if other, ok := notIn[p]; in[p].mode.IsRegular() && (!ok || other.mode.IsDir()) {
				paths = append(paths, p)
			}
		}
		return paths
	}
	if gone, added := lone(m.before, m.after), lone(m.after, m.before); len(gone) > 0 && len(added) > 0 {
		m.renames = []string{gone[0], added[0]}
	}
	return m
}

func TestApprovingEverythingGivesTheStageAndUndoTheProject(t *testing.T) {
	check(t, func(t *rapid.T, dir string) {
		m := drawMeeting(t)
		f := fixtureIn(t, dir, m.before)
		f.plainRenames = rapid.Bool().Draw(t, "plain")
		applied := f.approve(f.change(m.before, m.after, m.renames...))
		f.holds(m.after)
		f.undo(applied)
		f.holds(m.before)
	})
}

func withoutFolders(tree files) files {
	maps.DeleteFunc(tree, func(_ string, n node) bool { return n.mode.IsDir() })
	return tree
}

// drawSelection picks from c, and works out the files that should result.
func drawSelection(t *rapid.T, m meeting, c *store.Change) (store.Selection, files) {
	var sel store.Selection
	want := withoutFolders(maps.Clone(m.before))
	for i, f := range c.Files {
		if i > 0 && rapid.IntRange(0, 2).Draw(t, "left out") == 2 {
			continue
		}
		p, n := pick(string(f.Path)), m.after[string(f.Path)]
		if len(f.Hunks) > 1 {
			old := diff.Lines([]byte(m.before[string(f.Path)].data))
			if f.From != "" {
				old = diff.Lines([]byte(m.before[string(f.From)].data))
			}
			for h, hunk := range slices.Backward(f.Hunks) {
				if h == 1 || rapid.Bool().Draw(t, "hunk") {
					p.Hunks = append(p.Hunks, h+1)
					for _, e := range slices.Backward(hunk) {
						old = slices.Replace(old, e.Old, e.OldEnd, diff.Lines([]byte(n.data))[e.New:e.NewEnd]...)
					}
				}
			}
			n.data = string(bytes.Join(old, nil))
		}
		sel = append(sel, p)
		if delete(want, vacated(f)); f.After.Exists() {
			want[string(f.Path)] = n
		}
	}
	return sel, want
}

func TestASelectionGivesExactlyItsHunks(t *testing.T) {
	check(t, func(t *rapid.T, dir string) {
		m := drawMeeting(t)
		f := fixtureIn(t, dir, m.before)
		c := f.change(m.before, m.after, m.renames...)
		sel, want := drawSelection(t, m, c)
		chosen, err := Chosen(t.Context(), f.Contents, c, sel)
		for p := range want {
			if slices.ContainsFunc(slices.Collect(parents(p)), func(parent string) bool { _, ok := want[parent]; return ok }) {
				wantError(t, err, runner.Invalid, "makes room for it")
				return
			}
		}
		f.must(err)
		applied := f.approve(chosen)
		if got := withoutFolders(f.read()); !maps.Equal(got, want) {
			t.Fatalf("got  %v\nwant %v", got, want)
		}
		f.undo(applied)
		f.holds(m.before)

		if len(chosen.Files) > 0 {
			var patch bytes.Buffer
			f.must(diff.Patch(t.Context(), &patch, f.Contents, chosen))
			f.must(os.WriteFile(dir+"/patch", patch.Bytes(), 0o644))
			f.gitApplies(dir+"/patch", want)
		}
	})
}

// gitApplies checks a patch's result. Git knows only one bit of a mode, and
// nothing of empty folders, which would stand in its way.
func (f fixture) gitApplies(patch string, want files) {
	tree := f.read()
	for _, p := range slices.Backward(slices.Sorted(maps.Keys(tree))) {
		if tree[p].mode.IsDir() {
			_ = os.Remove(f.at(p))
		}
	}
	f.git("apply", "--allow-empty", "--whitespace=nowarn", patch)
	got := withoutFolders(f.read())
	if !maps.EqualFunc(got, want, func(a, b node) bool { return a.data == b.data && a.mode&^0o677 == b.mode&^0o677 }) {
		f.t.Fatalf("git apply gave %v\nwant %v", got, want)
	}
}

// Whatever the operator did meanwhile, a change either conflicts, or lands and
// can be undone to the byte.
func TestTheOperatorsWorkSurvives(t *testing.T) {
	check(t, func(t *rapid.T, dir string) {
		m := drawMeeting(t)
		now := maps.Clone(m.now)
		for _, p := range slices.Sorted(maps.Keys(now)) {
			if n := now[p]; n.mode.IsRegular() && rapid.Bool().Draw(t, "edited") {
				now[p] = node{"mine\n" + n.data, n.mode &^ 0o007}
			}
		}
		put(now, drawPath(t), drawNode(t))
		f := fixtureIn(t, dir, now)
		l, err := f.Plan(t.Context(), f.change(m.before, m.after, m.renames...))
		if err != nil {
			wantError(t, err, runner.Conflict, "conflicts with")
			f.holds(now)
			return
		}
		f.must(f.Apply(t.Context(), 7, l))
		count := func(tree files) int { return strings.Count(fmt.Sprint(tree), "mine") }
		if got := f.read(); count(got) != count(now) {
			t.Fatalf("an edit was lost: had %v\ngot %v", now, got)
		}
		f.undo(l)
		f.holds(now)
	})
}
