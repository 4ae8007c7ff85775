package diffview

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"agentgate/store"
)

func threeFiles(look Look) *Model {
	s := new(shelf)
	mode := s.file("b", "same\n", "same\n")
	mode.After.Mode = 0o755
	return open(s, look, s.file("a", numbered(90), numbered(90, 10, 40, 70)), mode, s.file("c", numbered(9), numbered(9, 5)))
}

func TestHunkByHunk(t *testing.T) {
	m := threeFiles(Look{Width: 70, Height: 10})
	var stops []string
	for _, move := range []func(){m.NextHunk, m.PreviousHunk} {
		for range 6 {
			move()
			stops = append(stops, fmt.Sprintf("%d:%d", m.Where().File, m.Where().Hunk))
		}
	}
	if got, want := strings.Join(stops, " "), "0:1 0:2 0:3 1:0 2:1 2:1 1:0 0:3 0:2 0:1 0:0 0:0"; got != want {
		t.Errorf("stops at %s, want %s", got, want)
	}
}

func TestMoreContext(t *testing.T) {
	m := threeFiles(Look{Width: 70, Height: 60})
	m.Move(5)
	at := cursorLine(m)
	if m.Widen(1); !strings.Contains(shown(m), "line 20 ") || strings.Contains(shown(m), "line 21 ") || cursorLine(m) != at {
		t.Errorf("with ten lines around, from %q:\n%s", at, shown(m))
	}
	if m.Widen(-1); strings.Contains(shown(m), "line 14 ") || cursorLine(m) != at {
		t.Errorf("with three again:\n%s", shown(m))
	}
}

func TestViewedFollowsWhatWasOnScreen(t *testing.T) {
	m := threeFiles(Look{Width: 70, Height: 10})
	viewed := func() (marks [3]bool) {
		finish(m, nil)
		m.Witness()
		for i, f := range m.Files() {
			marks[i] = f.Viewed
		}
		return marks
	}
	viewed()
	if m.Show(1); viewed() != [3]bool{false, true, false} {
		t.Errorf("after a jump past most of the first file: %v", viewed())
	}
	for m.Show(0); m.Where().Below; m.Page(1) {
		viewed()
	}
	if viewed() != [3]bool{true, true, true} {
		t.Errorf("after paging through: %v", viewed())
	}
	m.End()
	if m.ToggleViewed(); viewed() != [3]bool{true, true, false} {
		t.Errorf("after clearing the last: %v", viewed())
	}
}

func TestSearch(t *testing.T) {
	m := threeFiles(Look{Width: 70, Height: 6})
	var stops []string
	finish(m, m.Search("edited"))
	for _, direction := range []int{1, 1, 1, 1, -1, -1, 0} {
		stops = append(stops, fmt.Sprintf("%d:%d", m.Where().File, m.Where().Line))
		if direction != 0 {
			finish(m, m.NextMatch(direction))
		}
	}
	if got, want := strings.Join(stops, " "), "0:10 0:40 0:70 2:5 0:10 2:5 0:70"; got != want {
		t.Errorf("stops at %s, want %s", got, want)
	}
	if said := finish(m, m.Search("Edited")); said != "no match for Edited" {
		t.Errorf("a capital was ignored: %q", said)
	}
}

func TestCutLinesSayThatTheyGoOn(t *testing.T) {
	s := new(shelf)
	m := open(s, Look{Width: 60, Height: 10, Cut: true}, s.file("f", "", strings.Repeat("日", 80)+"the end\n"))
	if !m.Where().Right || !strings.Contains(shown(m), "›") {
		t.Errorf("no sign of more in\n%s", shown(m))
	}
	for range 20 {
		m.Pan(1)
	}
	if screen := shown(m); m.Where().Right || !strings.Contains(screen, "the end") || !strings.Contains(screen, "‹") {
		t.Errorf("at the far right:\n%s", screen)
	}
}

func TestAHugeLine(t *testing.T) {
	s := new(shelf)
	half := strings.Repeat("0123456789", 50_000)
	m := open(s, Look{Width: 80, Height: 10}, s.file("f", "", half+" one needle "+half+" two needle "+half+" fin\n"))
	for i, word := range []string{"one", "two"} {
		if i == 0 {
			finish(m, m.Search("needle"))
		} else {
			finish(m, m.NextMatch(1))
		}
		if !strings.Contains(cursorLine(m), "needle") || !strings.Contains(shown(m), word) {
			t.Errorf("match %s:\n%s", word, shown(m))
		}
	}
	if m.End(); !strings.HasSuffix(cursorLine(m), "fin") || m.Where().Below {
		t.Errorf("at the end:\n%s", shown(m))
	}
}

func TestOnlyWhatIsNearTheScreenIsRead(t *testing.T) {
	s := new(shelf)
	files := make([]store.File, 5000)
	for i := range files {
		files[i] = s.file(fmt.Sprintf("f%04d", i), "a\n", "b\n")
	}
	m := open(s, Look{Width: 80, Height: 20}, files...)
	if m.End(); m.Ready() {
		t.Error("ready before the last files were read")
	}
	if !strings.Contains(shown(m), "f4999") || !m.Ready() || s.reads > 40 {
		t.Errorf("%d reads, for\n%s", s.reads, shown(m))
	}
}

func TestContentOutOfSightIsLetGo(t *testing.T) {
	s := new(shelf)
	tail := strings.Repeat("unchanged\n", 10) + strings.Repeat(strings.Repeat("x", 400)+"\n", 3000)
	f := s.file("", numbered(20)+tail, numbered(20, 5)+tail)
	files := make([]store.File, 24)
	for i := range files {
		files[i] = f
		files[i].Path = store.Text(fmt.Sprint("f", i))
	}
	m := open(s, Look{Width: 80, Height: 10}, files...)
	first := shown(m)
	for range files {
		m.NextFile()
		if finish(m, nil); m.bytes > keptBytes {
			t.Fatalf("holds %d bytes", m.bytes)
		}
	}
	if m.Show(0); shown(m) != first {
		t.Errorf("the first file came back as\n%s", shown(m))
	}
}

func TestSelectionCountsHunksFromOneInTheOrderOfTheChange(t *testing.T) {
	s := new(shelf)
	files := []store.File{s.file("a", numbered(90), numbered(90, 10, 40, 70)), s.file("b", "x\n", "y\n"), s.file("risky", "x\n", "y\n")}
	m := New(t.Context(), s, open(s, Look{}).theme, files, []store.Risk{{Path: "risky"}})
	m.SetLook(Look{Width: 70, Height: 10})
	m.Toggle() // the risky file, which is shown first
	m.NextFile()
	for range 3 {
		m.NextHunk()
		m.Toggle()
	}
	m.PreviousHunk()
	m.Move(4)
	m.Toggle()
	want := store.Selection{{Path: "a", Hunks: []int{1, 3}}, {Path: "risky"}}
	if got := m.Selection(); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if m.ToggleFiles(m.Files()...); m.Selection() != nil || !m.Selecting() {
		t.Errorf("everything is %v", m.Selection())
	}
	if m.Decided(store.Decision{Selection: want}); !reflect.DeepEqual(m.Selection(), want) {
		t.Errorf("a decision's selection came back as %v", m.Selection())
	}
}
