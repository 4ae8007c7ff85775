package still

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"agentgate/runner/internal/stage"
	"agentgate/store"
)

func sh(t *testing.T, dir, script string) string {
	t.Helper()
	cmd := exec.Command("sh", "-ec", "umask 022; "+script)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return string(out)
}

// take edits a copy of a small project, and describes a still of that.
func take(t *testing.T, edits string, args ...string) (a store.Action) {
	t.Helper()
	dir := t.TempDir()
	sh(t, dir, `mkdir -p lower/db/old lower/.git; cd lower; seq 20 >db/a.sql; echo x >db/old/b; echo same >same; ln -s db link; cd ..
		cp -a lower task; cp -a lower copy; cd task; `+edits)
	in := func(name string) string { return filepath.Join(dir, name) }
	s, err := Take(t.Context(), stage.Local(in("task"), in("lower"), ""), stage.Local(in("copy"), in("lower"), ""), in("lower"))
	if err != nil {
		t.Fatal(err)
	}
	sh(t, dir, "find task -type p -delete; diff -r --no-dereference task copy; rm -r task")
	err = s.Describe(t.Context(), &a, append([]string{"psql"}, args...), func([]string) (map[string]bool, error) { return map[string]bool{"a.log": true}, nil })
	if err != nil {
		t.Fatal(err)
	}
	return a
}

func TestAStillIsTheStageAndSaysHowItDiffers(t *testing.T) {
	a := take(t, `sed -i s/^10$/ten/ db/a.sql; rm -r db/old link; mkdir link new empty; echo mine >link/a.sql; echo 'drop;' >new/z.sql
		echo log >a.log; echo x >new/psql; printf '\0' >bin; chmod +x bin; ln -s /etc/passwd out; mkfifo pipe; echo y >.git/index; echo z >.git/config`, "-f", "new/z.sql")
	var got []string
	for _, f := range a.Staged {
		got = append(got, fmt.Sprintf("%s %s %q %v %q", f.Status, f.Path, f.Note, f.Unshown, f.Lines))
	}
	want := `added new/psql "" false ["+x"]
added new/z.sql "" false ["+drop;"]
added .git/config "" false ["+z"]
added bin "mode 755" true []
modified db/a.sql "" false ["@@ line 7" " 7" " 8" " 9" "-10" "+ten" " 11" " 12" " 13"]
deleted db/old "a folder, with all in it" false []
added empty "a folder" false []
modified link "a folder" false []
added link/a.sql "" false ["+mine"]
added out "a link to /etc/passwd" false []
added a.log "" false ["+log"]`
	if strings.Join(got, "\n") != want || !a.History {
		t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), want)
	}
}

func TestTheSumCoversWhatIsNotShown(t *testing.T) {
	sums := map[store.Digest]string{}
	for _, edits := range []string{"true", "chmod +x same", "echo a >.git/index", "echo b >.git/index", `printf '\0a' >b`, `printf '\0b' >b`, "rm same", "ln -sfn x link"} {
		sum := take(t, edits).Stage
		if other, ok := sums[sum]; ok {
			t.Errorf("%q and %q have one sum", edits, other)
		}
		sums[sum] = edits
	}
	if sums[take(t, "touch same").Stage] != "true" {
		t.Error("a file that is as it was changed the sum")
	}
}

func TestWhatIsLeftOutIsSaid(t *testing.T) {
	a := take(t, "seq 100000 >long; for i in $(seq 205); do echo $i >n$i; done", "n99")
	if len(a.Staged) != mostFiles || a.StagedMore != 6 || a.Staged[1].Path != "n99" || a.Staged[2].Path != "long" || !a.Staged[2].Unshown {
		t.Errorf("got %d and %d more, first %v", len(a.Staged), a.StagedMore, a.Staged[:3])
	}
}
