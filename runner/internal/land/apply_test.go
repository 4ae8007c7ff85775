package land

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"

	"agentgate/runner"
	"agentgate/store"
)

// sweeping returns a change with a step of every kind.
func sweeping() meeting {
	before := files{
		"a": numbered(), "deleted": numbered(), "gone/deep/x": file("x"), "link": link("a"), "mode": file("m"),
		"old": numbered(), "tofile": folder(0o700), "tofile/x": file("x"), "tofolder": file("x"), "z": numbered(),
	}
	after := files{
		"a": numbered("2", "task"), "empty": folder(0o755), "link": link("z"), "made/deep/new": numbered("2", "task"), "mode": file("m").withMode(0o755),
		"new": file("n"), "tofile": file("y"), "tofolder/y": file("y"), "z": numbered("2", "task"),
	}
	return meeting{before, after, before, []string{"old", "made/deep/new"}}
}

func TestApplyRollsBackOnALateEdit(t *testing.T) {
	for name, late := range map[string]files{
		"the last file":      {"z": numbered("18", "mine")},
		"a mode":             {"z": numbered().withMode(0o600)},
		"a deleted file":     {"deleted": numbered("18", "mine")},
		"a new file's name":  {"new": file("mine")},
		"a FIFO":             {"new": fifo},
		"a replaced folder":  {"tofile/mine": file("mine")},
		"a link as a parent": {"made": link("..")},
	} {
		for _, plain := range []bool{false, true} {
			t.Run(fmt.Sprint(name, " plain=", plain), func(t *testing.T) {
				f, c := sweeping().setUp(t)
				f.plainRenames = plain
				l := f.planned(c)
				f.write(late)
				wantError(t, f.Apply(t.Context(), 7, l), runner.Conflict, "made just now")
				f.holds(sweeping().before.with(late))
			})
		}
	}
}

func TestApplyRollsBackWithoutItsContent(t *testing.T) {
	f, c := sweeping().setUp(t)
	l := f.planned(c)
	f.must(os.Remove(string(f.Contents.(shelf)) + "/" + store.Sum([]byte("n")).String()))
	if err := f.Apply(t.Context(), 7, l); err == nil {
		t.Error("applied content that is not stored")
	}
	f.holds(sweeping().before)
}

func TestCancelledApplyChangesNothing(t *testing.T) {
	f, c := sweeping().setUp(t)
	l := f.planned(c)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	wantError(t, f.Apply(ctx, 7, l), runner.Failed, context.Canceled.Error())
	f.holds(sweeping().before)
}

// A save comes either before the exchange, and is a conflict, or after it, and
// replaces the task's version. Either way it is what the file holds.
func TestASaveDuringTheSwapSurvives(t *testing.T) {
	padding := strings.Repeat("x", 256<<10)
	old, mine := one(file("old"+padding)), one(file("mine"))
	f := newFixture(t, old)
	step := f.planned(f.change(old, one(file("task")))).Steps[0]
	a, err := f.openApply(7, store.Landing{Steps: []store.Step{step}})
	f.must(err)
	defer a.disk.close()
	for round := range 40 {
		f.write(old.with(files{"saved": mine["f"], a.temps[0]: file("task")}))
		saved := make(chan error)
		go func() {
			for range round {
				store.Sum([]byte(padding[:16<<10]))
			}
			saved <- os.Rename(f.at("saved"), f.at("f"))
		}()
		_ = a.swap("f", step.From, a.temps[0], true)
		f.must(<-saved)
		a.sweep()
		f.holds(mine)
	}
}

func TestLargeFilesPassInConstantMemory(t *testing.T) {
	const size = 16 << 20
	f := newFixture(t, one(file("")))
	f.must(os.Truncate(f.at("f"), size))
	d, _, err := f.Contents.Put(strings.NewReader(strings.Repeat("x", size)))
	f.must(err)
	before := store.Entry{Content: store.Sum(make([]byte, size)), Size: size, Mode: 0o644}
	c := &store.Change{Files: []store.File{{Path: "f", Before: before, After: store.Entry{Content: d, Size: size, Mode: 0o644}}}}

	var start, end runtime.MemStats
	runtime.ReadMemStats(&start)
	f.undo(f.approve(c))
	runtime.ReadMemStats(&end)
	if used := end.TotalAlloc - start.TotalAlloc; used > size/8 {
		t.Errorf("allocated %d bytes for a file of %d", used, size)
	}
	f.holds(one(file(string(make([]byte, size)))))
}

// BenchmarkApply replaces 5,000 files. Its baseline writes, syncs and renames
// them one after another.
func BenchmarkApply(b *testing.B) {
	trees := [2]files{{}, {}}
	for i := range 5000 {
		p := fmt.Sprintf("d%d/f%d", i%100, i)
		trees[0][p], trees[1][p] = file(p+" old\n"), file(p+" new\n")
	}
	b.Run("land", func(b *testing.B) {
		f := newFixture(b, trees[0])
		changes := [2]*store.Change{f.change(trees[0], trees[1]), f.change(trees[1], trees[0])}
		for i := 0; b.Loop(); i++ {
			f.approve(changes[i%2])
		}
	})
	b.Run("baseline", func(b *testing.B) {
		f := newFixture(b, trees[0])
		for b.Loop() {
			for p, n := range trees[1] {
				temp, err := os.Create(f.at(p + "~"))
				f.must(err)
				_, err = temp.WriteString(n.data)
				f.must(err)
				f.must(temp.Sync())
				f.must(temp.Close())
				f.must(os.Rename(temp.Name(), f.at(p)))
			}
		}
	})
}
