package cli

import (
	"errors"
	"testing"

	"agentgate/runner/diff"
	"agentgate/store"
)

func TestHunksForAPerson(t *testing.T) {
	tr := newTrial(t)
	for _, test := range []struct{ before, after, want string }{
		{"1\n2\n3\n4\n5\n6\n7\n8\n9\n10\n", "0\n1\n2\n3\n4\n5\n6\n7\n8\n9\nten",
			"@@ -1,3 +1,4 @@ hunk 1 of 2\n+0\n 1\n 2\n 3\n@@ -7,4 +8,4 @@ hunk 2 of 2\n 7\n 8\n 9\n-10\n+ten\n\\ No newline at end of file\n"},
		{"", "\trm x\rls\x1b[2J\n", "@@ -0,0 +1,1 @@ hunk 1 of 1\n+\trm x\\rls\\x1b[2J\n"},
		{"a\n", "a\r\n", "only the line ends change\n@@ -1,1 +1,1 @@ hunk 1 of 1\n-a\n+a\\r\n"},
	} {
		before, after := []byte(test.before), []byte(test.after)
		got := tr.printed(t, func(a *app) {
			if err := a.printHunks("", before, after, diff.Hunks(before, after)); err != nil {
				t.Error(err)
			}
		})
		if got != test.want {
			t.Errorf("got\n%swant\n%s", got, test.want)
		}
	}
}

func TestHunksThatDoNotFitAreDamage(t *testing.T) {
	a := newApp(newTrial(t).System)
	for _, hunk := range []store.Hunk{{}, {{OldEnd: 2}}, {{Old: -1}}, {{New: 1}}, {{OldEnd: 1}, {}}} {
		if _, ok := errors.AsType[*store.DamageError](a.printHunks("", []byte("a\n"), []byte("b\n"), []store.Hunk{hunk})); !ok {
			t.Errorf("%v was taken", hunk)
		}
	}
}

func TestAnEscapeStandsOutFromItsSpelling(t *testing.T) {
	if got, want := ink(true).quote(green, "\\r\r"), "\x1b[32m\\r\x1b[0m\x1b[7m\\r\x1b[0m"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
