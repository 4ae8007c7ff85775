package change_test

import (
	"testing"

	"agentgate/store"
)

func TestDeniedPartsReturnOnlyWhenEditedAgain(t *testing.T) {
	r := start(t, "", "seq 30 >f")
	r.task.sh("sed -i 's/^2$/two/; s/^20$/twenty/' f")
	r.approve(r.expect("modified f +2 -2"), store.Pick{Path: "f", Hunks: []int{1}})
	r.expect()

	r.task.sh("sed -i 's/^21$/beside/' f")
	c := r.expect("modified f +1 -1")
	if staged := c.Files[0].Staged; staged == nil || staged.Content != store.Sum([]byte(r.task.sh("cat f"))) {
		t.Errorf("Staged is %v", staged)
	}
	r.approve(c)
	r.project.prints("sed -n '2p;20,21p' f", "two\n20\nbeside\n")

	r.task.sh("sed -i 's/^twenty$/Twenty/' f")
	r.approve(r.expect("modified f +1 -1"))
	sameFiles(t, "the project", r.project.files(true), r.task.files(true))
}

func TestWhatFollowsADecision(t *testing.T) {
	const approve, deny = true, false
	for name, c := range map[string]struct {
		first    string
		approved bool
		then     string
		want     []string
	}{
		"an approved edit is taken back":    {"echo x >>f", approve, "seq 30 >f", []string{"modified f +0 -1"}},
		"a denied edit is taken back":       {"echo x >>f", deny, "seq 30 >f", nil},
		"a line follows a denied one":       {"echo x >>f", deny, "echo y >>f", []string{"modified f +1 -0"}},
		"a denied mode stays denied":        {"chmod +x f", deny, "echo y >>f", []string{"modified f +1 -0"}},
		"a mode follows a denied edit":      {"echo x >>f", deny, "chmod +x f", []string{"modified f 755"}},
		"a rename follows a denied edit":    {"echo x >>f", deny, "mv f g", []string{"renamed g from f"}},
		"a deletion follows a denied edit":  {"echo x >>f", deny, "rm f", []string{"deleted f +0 -30"}},
		"a denied file is edited":           {"echo x >new", deny, "echo y >>new", []string{"added new +2 -0"}},
		"a denied file is removed":          {"echo x >new", deny, "rm new", nil},
		"a denied deletion is written over": {"rm f", deny, "seq 29 >f", []string{"modified f +0 -1"}},
		"an approved deletion is reversed":  {"rm d/g", approve, "echo g >d/g", []string{"added d/g +1 -0"}},
		"an approved folder is removed":     {"mkdir -p a/b; echo x >a/b/c", approve, "rm -r a", []string{"deleted a/b/c +0 -1", "gone a", "gone a/b"}},
		"a denied folder is asked once":     {"mkdir empty; rm -r d", deny, "", nil},
		"a denied file makes room":          {"rm f; mkdir f; echo 1 >f/1", deny, "echo two >f/2", []string{"deleted f +0 -30", "added f/2 +1 -0"}},
		"a denied folder makes room":        {"rm -r d", deny, "echo d >d", []string{"added d +1 -0", "deleted d/g +0 -1", "gone d"}},
	} {
		t.Run(name, func(t *testing.T) {
			r := start(t, "", "seq 30 >f; mkdir d; echo g >d/g")
			if r.task.sh(c.first); c.approved {
				r.approve(r.change())
			} else {
				r.deny(r.change())
			}
			r.expect()
			r.task.sh(c.then)
			r.approve(r.expect(c.want...))
			r.expect()
		})
	}
}

func TestAnUnlistedPathIsAsInTheSnapshot(t *testing.T) {
	r := start(t, "", "echo a >a")
	r.task.sh("echo b >a")
	r.approve(r.change())
	r.task.sh("cp -p '" + r.Snapshot.Dir + "/a' a")
	r.overlay.opened = nil
	r.approve(r.expect("modified a +1 -1"))
	r.project.prints("cat a", "a\n")
	equal(t, "the files read", r.overlay.opened, nil)
}

func TestAnUndoneChangeCountsAsDenied(t *testing.T) {
	r := start(t, "", "seq 30 >f; seq 50 70 >old")
	r.task.sh("sed -i 's/^2$/two/' f; mv old moved; mkdir empty")
	undo := r.approve(r.change())
	r.task.sh("sed -i 's/^15$/fifteen/' f")
	r.approve(r.change())
	undo()
	r.expect()

	r.task.sh("sed -i 's/^28$/later/' f")
	r.approve(r.expect("modified f +1 -1"))
	r.project.prints("ls; sed -n '2p;15p;28p' f", "f\nold\n2\nfifteen\nlater\n")
}
