package land

import (
	"io/fs"
	"os"
	"reflect"
	"strings"
	"testing"

	"agentgate/runner"
	"agentgate/store"
)

// A meeting is a task's change from before to after, and a project that holds now.
type meeting struct {
	before, after, now files
	renames            []string
}

func (m meeting) setUp(t *testing.T) (fixture, *store.Change) {
	f := newFixture(t, m.now)
	f.DiffLimit = 100
	return f, f.change(m.before, m.after, m.renames...)
}

func one(n node) files { return files{"f": n} }

func TestLandsAndIsUndone(t *testing.T) {
	edited, mine, both := numbered("2", "task"), numbered("18", "mine"), numbered("2", "task", "18", "mine")
	odd := files{"a b": file("1"), `q"'`: file("2"), "-rf": file("3"), "é": file("4"), "new\nline/\xff": file("5"), strings.Repeat("n", 255): file("6")}
	crlf := func(first, last string) files {
		return one(file("\xef\xbb\xbf" + first + "\r\ncaf\xe9\r\nc\r\n" + last))
	}
	moved := []string{"f", "d/g"}
	for name, test := range map[string]struct {
		meeting
		want files
	}{
		"separate lines":        {meeting{one(numbered()), one(edited), one(mine), nil}, one(both)},
		"made already":          {meeting{one(numbered()), one(edited), one(edited), nil}, one(edited)},
		"made already, and on":  {meeting{one(numbered()), one(edited), one(both), nil}, one(both)},
		"added already":         {meeting{nil, one(edited), one(edited.withMode(0o600)), nil}, one(edited.withMode(0o600))},
		"deleted already":       {meeting{one(mine), files{}, nil, nil}, nil},
		"CRLF, BOM and Latin-1": {meeting{crlf("a", "z"), crlf("A", "z"), crlf("a", "Z"), nil}, crlf("A", "Z")},
		"UTF-16":                {meeting{one(file("\xff\xfea\x00")), one(file("\xff\xfeb\x00")), one(file("\xff\xfea\x00")), nil}, one(file("\xff\xfeb\x00"))},
		"odd names":             {meeting{nil, odd, nil, nil}, odd},
		"an empty file":         {meeting{nil, one(file("")), nil, nil}, one(file(""))},

		"the operator's 0600":  {meeting{one(numbered()), one(edited), one(numbered().withMode(0o600)), nil}, one(edited.withMode(0o600))},
		"a read-only file":     {meeting{one(mine.withMode(0o444)), one(both.withMode(0o444)), one(mine.withMode(0o444)), nil}, one(both.withMode(0o444))},
		"+x on an edited file": {meeting{one(numbered()), one(numbered().withMode(0o755)), one(mine), nil}, one(mine.withMode(0o755))},
		"+x on 0600":           {meeting{one(mine), one(mine.withMode(0o755)), one(mine.withMode(0o600)), nil}, one(mine.withMode(0o700))},
		"no setuid":            {meeting{one(mine), one(mine.withMode(fs.ModeSetuid | 0o755)), one(mine), nil}, one(mine.withMode(0o755))},
		"deleted after chmod":  {meeting{one(mine), files{}, one(mine.withMode(0o600)), nil}, nil},

		"through a link": {meeting{files{"f": mine, "l": link("f")}, files{"f": both, "l": link("f")}, files{"f": mine, "l": link("f")}, nil}, files{"f": both, "l": link("f")}},
		"link to file":   {meeting{one(link("../x")), one(mine), one(link("../x")), nil}, one(mine)},
		"link to folder": {meeting{one(link("..")), files{"f/x": mine}, one(link("..")), nil}, files{"f/x": mine}},
		"folder to link": {meeting{files{"f/x": mine}, one(link("../x")), files{"f/x": mine}, nil}, one(link("../x"))},
		"file to folder": {meeting{one(mine), files{"f/g/h": mine}, one(mine), []string{"f", "f/g/h"}}, files{"f/g/h": mine}},
		"folder to file": {meeting{files{"f/g/h": mine}, one(edited), files{"f": folder(0o700), "f/g/h": mine, "f/e": folder(0o750)}, nil}, one(edited)},
		"empty folders":  {meeting{files{"a/b": folder(0o755)}, files{"c/d": folder(0o755)}, files{"a/b": folder(0o700)}, nil}, files{"c/d": folder(0o755)}},
		"a hidden file keeps its folder": {
			meeting{files{"d/f": mine}, files{}, files{"d/f": mine, "d/.env": file("key")}, nil}, files{"d/.env": file("key")},
		},

		"a rename carries edits":    {meeting{one(numbered()), files{"d/g": edited}, one(mine.withMode(0o600)), moved}, files{"d/g": both.withMode(0o600)}},
		"a rename carries a binary": {meeting{one(file("\x00")), files{"d/g": file("\x00")}, one(file("\x00!")), moved}, files{"d/g": file("\x00!")}},
		"renamed already":           {meeting{one(numbered()), files{"d/g": edited}, files{"d/g": mine}, moved}, files{"d/g": both}},
		"copied already":            {meeting{one(mine), files{"d/g": mine}, files{"f": mine, "d/g": mine}, moved}, files{"d/g": mine}},
	} {
		t.Run(name, func(t *testing.T) {
			f, c := test.setUp(t)
			applied := f.approve(c)
			f.holds(test.want)
			if again := f.planned(c); len(again.Steps)+len(again.NewFolders)+len(again.GoneFolders) > 0 {
				t.Errorf("a second approval would do %+v", again)
			}
			f.undo(applied)
			f.holds(test.now)
		})
	}
}

func TestConflicts(t *testing.T) {
	base, edited, mine := numbered(), numbered("2", "task"), numbered("18", "mine")
	long := func(n node) files { return one(file(n.data + strings.Repeat("pad\n", 30))) }
	for want, m := range map[string]meeting{
		"conflicts with your edit of f:2\n":            {one(base), one(edited), one(numbered("2", "x")), nil},
		"conflicts with your edit of f:2 (and 1 more)": {one(base), one(numbered("2", "a", "9", "a")), one(numbered("2", "b", "9", "b")), nil},
		"f as it is now: you deleted or moved it":      {one(base), one(edited), nil, nil},
		"you deleted or moved it":                      {one(base), files{"g": base}, nil, []string{"f", "g"}},
		"you edited it, and it is to be deleted":       {one(base), files{}, one(mine), nil},
		"f as it is now: it exists already":            {nil, one(edited), one(mine), nil},
		"g as it is now: it exists already":            {one(base), files{"g": base}, files{"f": base, "g": mine}, []string{"f", "g"}},
		"a binary file cannot be merged":               {one(base), one(edited), one(numbered("18", "\x00")), nil},
		"too large to merge":                           {long(base), long(edited), long(mine), nil},
		"a link cannot be merged":                      {one(link("a")), one(link("b")), one(link("c")), nil},
		"you changed it, and a link":                   {one(base), one(edited), files{"f": link("g"), "g": base}, nil},
		"d/f as it is now: d is a link now":            {files{"d/f": base}, files{"d/f": edited}, files{"d": link("e"), "e/f": base}, nil},
		"d/new as it is now: d is a link now":          {nil, files{"d/new": base}, files{"d": link("..")}, nil},
		"d/old as it is now: d is a link now":          {files{"d/old": base}, files{}, files{"d": link("e"), "e/old": base}, nil},
		"d is not a folder now":                        {nil, files{"d/f": base}, files{"d": fifo}, nil},
		"it is a FIFO":                                 {one(base), one(edited), one(fifo), nil},
		"holds f/sub/.env, which is not to be removed": {files{"f/x": base}, one(base), files{"f/x": base, "f/sub/.env": mine}, nil},
		"it stands where a folder is to be":            {nil, one(folder(0o755)), one(base), nil},
	} {
		t.Run(strings.TrimSpace(want), func(t *testing.T) {
			f, c := m.setUp(t)
			_, err := f.Plan(t.Context(), c)
			wantError(t, err, runner.Conflict, want)
			if _, clashes, err := f.Foresee(t.Context(), c, nil); err != nil || len(clashes) == 0 {
				t.Errorf("foresaw %v, %v", clashes, err)
			}
			f.holds(m.now)
		})
	}
}

func TestContentDecidesNotSizeOrTime(t *testing.T) {
	f := newFixture(t, one(file("a\n")))
	c := f.change(one(file("a\n")), one(file("b\n")))
	info, err := os.Stat(f.at("f"))
	f.must(err)
	f.write(one(file("c\n")))
	f.must(os.Chtimes(f.at("f"), info.ModTime(), info.ModTime()))
	_, err = f.Plan(t.Context(), c)
	wantError(t, err, runner.Conflict, "f:1")
}

func TestRefusesPathsThatAreNotTheTasks(t *testing.T) {
	f := newFixture(t, nil)
	for _, p := range []store.Text{"../x", "/x", "a//b", "a/./b", "", ".git/config", "a/.GIT/x", ".g\u200cit/x", ".git./x", "GIT~1/x", tempPrefix + "p7-0"} {
		added := f.entry(file("x"), true)
		for _, c := range []*store.Change{{Files: []store.File{{Path: p, After: added}}}, {NewFolders: []store.Text{p}}, {GoneFolders: []store.Text{p}}} {
			_, err := f.Plan(t.Context(), c)
			wantError(t, err, runner.Invalid, "hint: ")
		}
		wantError(t, f.Apply(t.Context(), 7, store.Landing{Steps: []store.Step{{Path: p, To: added}}}), runner.Invalid, "hint: ")
	}
	f.holds(nil)
}

func TestAFileIsNotStoredUnderAStaleDigest(t *testing.T) {
	f := newFixture(t, one(file("saved again")))
	d, err := f.openDisk()
	f.must(err)
	defer d.close()
	err = f.keep(t.Context(), d, "f", store.Entry{Content: store.Sum([]byte("saved once"))})
	wantError(t, err, runner.Conflict, "your edit of f, made just now")
}

func TestNewFilesFollowTheUmask(t *testing.T) {
	x := file("x")
	for umask, want := range map[fs.FileMode][5]fs.FileMode{
		0o002: {0o775, 0o664, 0o775, 0o600, 0o444},
		0o077: {0o700, 0o600, 0o700, 0o600, 0o400},
	} {
		f := newFixture(t, nil)
		f.Umask = umask
		f.approve(f.change(nil, files{"d/plain": x, "script": x.withMode(0o777), "key": x.withMode(0o600), "frozen": x.withMode(0o444)}))
		f.holds(files{"d": folder(want[0]), "d/plain": x.withMode(want[1]), "script": x.withMode(want[2]), "key": x.withMode(want[3]), "frozen": x.withMode(want[4])})
	}
}

func TestForeseeStoresNothing(t *testing.T) {
	before := files{"merges": numbered(), "clashes": numbered(), "plain": numbered()}
	edited := numbered("2", "task", "18", "task")
	f := newFixture(t, before.with(files{"merges": numbered("18", "mine"), "clashes": numbered("18", "mine")}))
	c := f.change(before, files{"merges": edited, "clashes": edited, "plain": edited})
	stored, _ := os.ReadDir(string(f.Contents.(shelf)))

	merges, clashes, err := f.Foresee(t.Context(), c, store.Selection{pick("merges", 1), pick("clashes"), pick("plain")})
	f.must(err)
	want := []runner.Clash{{Path: "clashes", Line: 18, Why: "the same lines have changed"}}
	if !reflect.DeepEqual(merges, []store.Text{"merges"}) || !reflect.DeepEqual(clashes, want) {
		t.Errorf("got merges %q and clashes %v", merges, clashes)
	}
	if now, _ := os.ReadDir(string(f.Contents.(shelf))); len(now) != len(stored) {
		t.Errorf("stored %d contents", len(now)-len(stored))
	}
}

func TestUndoKeepsLaterEdits(t *testing.T) {
	before := files{"f": numbered(), "old": numbered()}
	f := newFixture(t, before)
	edited := numbered("2", "task")
	applied := f.approve(f.change(before, files{"f": edited, "d/new": edited, "e/added": edited}, "old", "d/new"))

	f.write(files{"f": numbered("2", "mine")})
	_, err := f.PlanUndo(t.Context(), applied)
	wantError(t, err, runner.Conflict, "conflicts with your edit of f:2")

	both := numbered("2", "task", "18", "mine")
	f.write(files{"f": both, "d/new": both, "e/mine": both})
	f.undo(applied)
	f.holds(files{"f": numbered("18", "mine"), "old": numbered("18", "mine"), "e/mine": both})
}

// Where names ignore case, the new name of a respelt file finds the old file. A
// hard link shows the planner the same: it must not take the rename for done.
func TestAnotherNameForTheSameFileIsNotACopy(t *testing.T) {
	f := newFixture(t, files{"readme": numbered()})
	f.must(os.Link(f.at("readme"), f.at("README")))
	l := f.planned(f.change(files{"readme": numbered()}, files{"README": numbered()}, "readme", "README"))
	if len(l.Steps) != 2 || l.Steps[0].From.Exists() || !l.Steps[0].To.Exists() {
		t.Errorf("got %+v, want README written afresh", l.Steps)
	}
}
