package change_test

import (
	"testing"

	"agentgate/runner/internal/change"
	"agentgate/store"
)

func (r *rig) refreshes(wantUpdated int, conflicts ...store.Text) store.Refreshed {
	r.t.Helper()
	refreshed, updated := r.refresh()
	equal(r.t, "the conflicts", refreshed.Conflicts, conflicts)
	if updated != wantUpdated {
		r.t.Fatalf("%d files were updated, want %d", updated, wantUpdated)
	}
	return refreshed
}

func TestRefreshLeavesOnlyTheTasksWork(t *testing.T) {
	r := start(t, "", "seq 30 >f; echo a >a; mkdir d; echo g >d/g; echo same >same")
	r.task.sh("sed -i 's/^2$/task/' f; echo mine >mine; echo alike >same")
	r.project.sh("sed -i 's/^20$/project/' f; chmod +x f; rm -r a d; mkdir a empty; echo b >a/b; ln -s f d; echo alike >same")
	r.refreshes(5)
	r.expect("modified f +1 -1", "added mine +1 -0")
	r.refreshes(0)

	r.project.sh("sed -i 's/^project$/again/' f; rm -r a d empty; echo a >a")
	r.refreshes(4)
	r.approve(r.expect("modified f +1 -1", "added mine +1 -0"))
	r.project.prints("sed -n '2p;20p' f; find f -perm 755", "task\nagain\nf\n")
	sameFiles(t, "the project", r.project.files(true), r.task.files(true))
}

func TestRefreshHandsConflictsToTheTask(t *testing.T) {
	r := start(t, "", `seq 3 >text; printf '\0' >binary; echo k >kept; echo d >dropped`)
	r.task.sh(`sed -i s/2/task/ text; printf '\0task' >binary; echo task >>kept; rm dropped; echo task >both; echo task >place`)
	r.project.sh(`sed -i s/2/project/ text; printf '\0project' >binary; rm kept; echo more >>dropped; echo project >both; mkdir place; seq 9 >place/x`)
	r.refreshes(2, "binary", "both", "dropped", "kept", "place/x", "text")
	r.task.prints("cat text both binary kept place",
		"1\n<<<<<<< project\nproject\n=======\ntask\n>>>>>>> task\n3\n<<<<<<< project\nproject\n=======\ntask\n>>>>>>> task\n\x00taskk\ntask\ntask\n")

	var flagged []store.Text
	for _, risk := range r.request(change.Options{}).Risks {
		if risk.Code == "conflict-markers" {
			flagged = append(flagged, risk.Path)
		}
	}
	equal(t, "the files with markers", flagged, []store.Text{"both", "text"})

	r.task.sh("printf '1\\nboth\\n3\\n' >text; echo project >both")
	r.approve(r.expect("modified binary binary", "deleted dropped +0 -2", "added kept +2 -0", "added place +1 -0", "deleted place/x +0 -9", "modified text +1 -1", "gone place"))
	sameFiles(t, "the project", r.project.files(true), r.task.files(true))
}

func TestRefreshKeepsDeniedPartsDenied(t *testing.T) {
	r := start(t, "", "seq 40 >f")
	r.task.sh("sed -i 's/^2$/denied/; s/^12$/overruled/' f; echo denied >place")
	r.deny(r.change())
	r.task.sh("sed -i 's/^22$/undecided/' f")
	r.project.sh("sed -i 's/^12$/operator/; s/^32$/project/' f; mkdir place; echo x >place/x")
	r.refreshes(1, "place/x")
	r.task.prints("sed -n '2p;12p;22p;32p' f", "denied\noperator\nundecided\nproject\n")
	r.approve(r.expect("modified f +1 -1"))
	r.project.prints("sed -n '2p;12p;22p;32p' f; cat place/x", "2\noperator\nundecided\nproject\nx\n")
}

func TestRefreshTriesAgainWhatWasInTheWay(t *testing.T) {
	r := start(t, "", "")
	r.task.sh("echo task >place")
	r.project.sh("mkdir -p place/empty; echo x >place/x; echo y >place/y")
	r.refreshes(0, "place/x", "place/y")
	r.project.sh("rm place/y")
	r.refreshes(0, "place/x")

	r.task.sh("mv place elsewhere")
	r.expect("added elsewhere +1 -0")
	r.refreshes(1)
	r.approve(r.expect("added elsewhere +1 -0"))
	sameFiles(t, "the stage", r.task.files(true), r.project.files(true))
}

func TestRefreshKeepsWhatTheTaskMayNotRead(t *testing.T) {
	r := start(t, `files: {read: ["src/**"]}`, "mkdir src; echo a >src/a")
	r.task.sh("echo report >report")
	r.approve(r.change())
	r.refreshes(0)
	r.task.prints("cat report", "report\n")
}

func TestRefreshTakesIgnoredFilesQuietly(t *testing.T) {
	r := start(t, "", "echo deps >.gitignore; mkdir -p deps/old; for n in a b old/c; do echo 1 >deps/$n; done;"+repository)
	r.task.sh("echo task >deps/b")
	r.project.sh("rm -r deps/old; mkdir -p deps/new deps/empty; for n in a b new/d; do echo 2 >deps/$n; done")
	r.refreshes(3)
	r.task.prints("cd deps; ls; cat a b new/d", "a\nb\nempty\nnew\n2\ntask\n2\n")
	r.expect("ignored deps/ 1")

	r.task.sh("echo T >deps/a")
	r.project.sh("echo 3 >deps/a; echo 3 >deps/new/d")
	r.refreshes(1)
	r.task.prints("cat deps/a deps/new/d", "T\n3\n")
	r.expect("ignored deps/ 2")
	if len(r.contents.held) > 0 {
		t.Errorf("%d contents were stored", len(r.contents.held))
	}
	equal(t, "the change", outline(r.request(change.Options{Ignored: []store.Text{"deps"}}).Change), []string{"modified deps/a +1 -1", "modified deps/b +1 -1"})
}

func TestRefreshShowsTodaysHistory(t *testing.T) {
	r := start(t, "", "echo a >a; echo b >b;"+repository)
	r.task.sh("echo task >>b")
	r.project.sh("echo 2 >>a; git commit -qam second; git tag v2; git branch other")
	r.refreshes(1)
	r.task.prints("git log --format=%s; git status --short; git describe --tags other", "second\nfirst\n M b\nv2\n")

	r.project.sh("git checkout -qb next; echo 3 >>a; git commit -qam third; git gc -q")
	origin := r.refreshes(1).Origin
	r.task.prints("git log --format=%s; git status --short --branch; git fsck", "third\nsecond\nfirst\n## next\n M b\n")
	r.project.prints("git branch --show-current; git rev-parse HEAD", string(origin.Branch)+"\n"+origin.Commit+"\n")

	r.project.sh("git checkout -q main; echo 4 >>a; git commit -qam fourth")
	r.refreshes(1)
	r.task.prints("git log --format=%s; git status --short --branch", "fourth\nsecond\nfirst\n## main\n M b\n")
	r.says(change.Options{}, "Change b", "")
}

func TestRefreshKeepsABranchThatTheTaskMoved(t *testing.T) {
	r := start(t, "", "echo a >a; echo b >b;"+repository)
	r.task.sh("echo task >>b; git commit -qam mine")
	for _, subject := range []string{"second", "third"} {
		r.project.sh("echo more >>a; git commit -qam " + subject)
		r.refreshes(1)
		r.task.prints("git log --format=%s; git log -1 --format=%s project/main; git pack-refs --all", "mine\nfirst\n"+subject+"\n")
	}
	r.expect("modified b +1 -0")

	r.task.sh("git reset -q project/main")
	r.project.sh("echo more >>a; git commit -qam fourth")
	r.refreshes(1)
	r.task.prints("git log -1 --format=%s; git status --short", "fourth\n M b\n")
}

func TestRefreshLeavesTheTaskOnItsOwnBranch(t *testing.T) {
	r := start(t, "", "echo a >a;"+repository)
	r.task.sh("git checkout -qb work")
	r.project.sh("git commit -q --allow-empty -m second")
	r.refreshes(0)
	r.task.prints("git branch --show-current; git log --format=%s; git log -1 --format=%s main", "work\nfirst\nsecond\n")
}

func TestRefreshWritesNothingThroughALink(t *testing.T) {
	r := start(t, "", "mkdir d; echo a >d/a;"+repository)
	r.task.sh("mkdir ../outside; rm -rf d .git/refs; ln -s ../outside d; ln -s ../../outside .git/refs; echo 'ref: ../../x' >.git/HEAD")
	r.project.sh("echo b >d/b; git add -A; git commit -qm second")
	r.refreshes(0, "d/b")
	r.task.prints("ls -A ../outside; readlink d", "../outside\n")
}
