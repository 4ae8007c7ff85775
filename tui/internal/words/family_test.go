package words_test

import (
	"testing"

	"agentgate/store"
	"agentgate/tui/internal/words"
)

func TestTreePutsChildrenBelowTheirParents(t *testing.T) {
	var tasks []*store.Task
	// Newest first. The parent of t7 is removed, and t8 claims to be its own.
	for _, pair := range [][2]store.TaskID{{8, 8}, {7, 6}, {5, 2}, {4, 1}, {3, 0}, {2, 1}, {1, 0}} {
		tasks = append(tasks, &store.Task{ID: pair[0], Setup: store.Setup{Parent: pair[1]}})
	}
	got := ""
	for _, branch := range words.Tree(tasks) {
		got += branch.Lead + branch.Task.ID.String() + "\n"
	}
	if want := "t8\nt7\nt3\nt1\n├ t2\n│ └ t5\n└ t4\n"; got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}
