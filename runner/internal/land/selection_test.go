package land

import (
	"reflect"
	"testing"

	"agentgate/runner"
	"agentgate/store"
)

func pick(p string, hunks ...int) store.Pick { return store.Pick{Path: store.Text(p), Hunks: hunks} }

func choosable(t *testing.T) (fixture, files, *store.Change) {
	before := files{
		"src/a.go": numbered(), "src/b.go": file("b\n"), "old": numbered(), "logo": file("\x00a"),
		"tofolder": file("x\n"), "tofile/x": file("x\n"), "tofile/empty": folder(0o755), "gone/x": file("x\n"), "gone/y": file("y\n"),
	}
	after := files{
		"src/a.go": numbered("1", "one\nmore", "10", "ten", "20", "end"), "src/b.go": file("B\n"),
		"new": numbered("1", "one", "20", "end").withMode(0o755), "logo": file("\x00b"),
		"tofolder/x": file("y\n"), "tofile": file("y\n"), "empty": folder(0o755),
	}
	f := newFixture(t, before)
	return f, before, f.change(before, after, "old", "new")
}

func TestNormalize(t *testing.T) {
	_, _, c := choosable(t)
	for name, test := range map[string]struct{ in, want store.Selection }{
		"nothing":             {nil, nil},
		"everything":          {store.Selection{pick(".")}, nil},
		"a folder":            {store.Selection{pick("./src/")}, store.Selection{pick("src/a.go"), pick("src/b.go")}},
		"order and repeats":   {store.Selection{pick("src/a.go", 3), pick("logo"), pick("src/a.go", 1, 3)}, store.Selection{pick("logo"), pick("src/a.go", 1, 3)}},
		"every hunk":          {store.Selection{pick("src/a.go", 3, 2, 1)}, store.Selection{pick("src/a.go")}},
		"a hunk and its file": {store.Selection{pick("src/a.go", 2), pick("src/a.go")}, store.Selection{pick("src/a.go")}},
		"an old name":         {store.Selection{pick("old", 2)}, store.Selection{pick("new", 2)}},
		"file, not folder":    {store.Selection{pick("tofolder")}, store.Selection{pick("tofolder")}},
		"folder, not file":    {store.Selection{pick("tofile/")}, store.Selection{pick("tofile/x")}},
	} {
		got, err := Normalize(c, test.in)
		again, _ := Normalize(c, got)
		if err != nil || !reflect.DeepEqual(got, test.want) || !reflect.DeepEqual(again, got) {
			t.Errorf("%s: got %v, then %v, error %v; want %v", name, got, again, err, test.want)
		}
	}
}

func TestNormalizeRefuses(t *testing.T) {
	_, _, c := choosable(t)
	for want, p := range map[string]store.Pick{
		`"sr" is not in the proposal`:     pick("sr"),
		`"" is not in the proposal`:       pick(""),
		`"../src" is not in the proposal`: pick("../src"),
		"top folder, as in src/a.go":      pick("a.go"),
		"src/a.go has no hunk 4":          pick("src/a.go", 4),
		"count from 1 to 3":               pick("src/a.go", 0),
		"take it whole with --only logo":  pick("logo", 1),
		"src is a folder":                 pick("src", 1),
		"without the removal of tofolder, which makes room for it\nhint: add --only tofolder": pick("tofolder/x"),
		"without the removal of tofile/x, which makes room for it\nhint: add --only tofile/":  pick("tofile"),
	} {
		_, err := Normalize(c, store.Selection{p})
		wantError(t, err, runner.Invalid, want)
	}
}

func TestChosen(t *testing.T) {
	f, before, c := choosable(t)
	chosen, err := Chosen(t.Context(), f.Contents, c, store.Selection{
		pick("src/a.go", 2, 3), pick("old", 2), pick("gone/x"), pick("tofile"), pick("tofile/"),
	})
	f.must(err)
	if want := []store.Text{"tofile", "tofile/empty"}; !reflect.DeepEqual(chosen.GoneFolders, want) || chosen.NewFolders != nil {
		t.Errorf("folders: gone %q, new %q", chosen.GoneFolders, chosen.NewFolders)
	}
	wantHunks := []store.Hunk{{{Old: 9, OldEnd: 10, New: 9, NewEnd: 10}}, {{Old: 19, OldEnd: 20, New: 19, NewEnd: 20}}}
	if got := chosen.Files[2].Hunks; !reflect.DeepEqual(got, wantHunks) {
		t.Errorf("hunks of %s: got %v, want %v", chosen.Files[2].Path, got, wantHunks)
	}
	applied := f.approve(chosen)
	f.holds(files{
		"src/a.go": numbered("10", "ten", "20", "end"), "src/b.go": before["src/b.go"], "new": numbered("20", "end").withMode(0o755),
		"logo": before["logo"], "tofolder": before["tofolder"], "tofile": file("y\n"), "gone/y": before["gone/y"],
	})
	f.undo(applied)
	f.holds(before)
}
