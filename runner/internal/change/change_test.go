package change_test

import (
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"testing"

	"agentgate/runner/internal/change"
	"agentgate/runner/internal/stage"
	"agentgate/store"
)

const repository = "git init -q -b main --template=; git add -A; git commit -q --allow-empty -m first\n"

func TestRequestDescribesTheStage(t *testing.T) {
	for name, c := range map[string]struct {
		project, task string
		want          []string
	}{
		"nothing":           {"echo a >a; mkdir d; ln -s a l", "touch -d 2001-01-01 a d; ln -sf a l; echo x >x; rm x", nil},
		"same size":         {"echo a >a", "echo b >a", []string{"modified a +1 -1"}},
		"added and deleted": {"echo a >a; : >e", "rm a e; echo b >b; : >f", []string{"deleted a +0 -1", "added b +1 -0", "deleted e", "added f"}},
		"encodings": {
			`printf 'caf\351\nb\n' >latin; printf '\377\376a\0' >utf16; printf '\211PNG\0' >png`,
			`printf 'caf\351\nc\n' >latin; printf '\377\376b\0' >utf16; printf 'text' >png`,
			[]string{"modified latin +1 -1", "modified png binary", "modified utf16 binary"},
		},
		"line ends":      {`printf 'a\nb\n' >a`, `printf 'a\r\nb\r\n' >a`, []string{"modified a +2 -2"}},
		"modes":          {"echo a >a; echo s >s; chmod 600 s", "chmod +x a; echo t >>s", []string{"modified a 755", "modified s +1 -0"}},
		"large":          {"echo a >a", "seq 1000 >a", []string{"modified a large"}},
		"through a link": {"echo a >AGENTS.md; ln -s AGENTS.md CLAUDE.md", "echo b >>CLAUDE.md", []string{"modified AGENTS.md +1 -0"}},
		"file and link":  {"echo a >a; ln -s a l", "rm a l; ln -s x a; echo l >l", []string{"modified a link", "modified l link"}},
		"folder to link": {
			"mkdir -p out/deep x; echo 1 >out/deep/f; echo 2 >x/f", "rm -r out; ln -s x out",
			[]string{"added out link", "deleted out/deep/f +0 -1", "gone out", "gone out/deep"},
		},
		"link to folder": {"mkdir x; echo 1 >x/f; ln -s x l", "rm l; mkdir l; cp x/f l/f", []string{"deleted l link", "added l/f +1 -0"}},
		"file to folder": {"echo a >a", "rm a; mkdir a; echo b >a/b", []string{"deleted a +0 -1", "added a/b +1 -0"}},
		"folder to file": {"mkdir a; echo b >a/b", "rm -r a; echo a >a", []string{"added a +1 -0", "deleted a/b +0 -1", "gone a"}},
		"empty folders":  {"mkdir old; echo a >a", "rmdir old; rm a; mkdir -p a new/deep", []string{"deleted a +0 -1", "new a", "new new/deep", "gone old"}},
		"odd names": {
			"", `for n in -rf 'a b' 'q"' "$(printf 'new\nline')" "$(printf '\377')"; do : >"./$n"; done`,
			[]string{"added -rf", "added a b", "added new\nline", `added q"`, "added \xff"},
		},
		"a folder renamed": {
			"mkdir p; : >p/__init__.py; seq 20 >p/a; seq 20 >p/b; seq 30 60 >p/c; ln -s a p/l", "mv p q; echo more >>q/c",
			[]string{"renamed q/__init__.py from p/__init__.py", "renamed q/a from p/a", "renamed q/b from p/b", "renamed q/c from p/c +1 -0", "renamed q/l from p/l link", "gone p"},
		},
		"the likest wins": {"seq 20 >a", "seq 14 >b; seq 19 >c; rm a", []string{"added b +14 -0", "renamed c from a +0 -1"}},
		"too unlike":      {"seq 20 >a", "seq 15 50 >b; rm a", []string{"deleted a +0 -20", "added b +36 -0"}},
	} {
		t.Run(name, func(t *testing.T) {
			r := start(t, "limits: {diff: 1KiB}", c.project)
			r.task.sh(c.task)
			whole := r.expect(c.want...)
			if change.Empty(whole) != (c.want == nil) {
				t.Fatalf("Empty is %v", change.Empty(whole))
			}
			r.approve(whole)
			sameFiles(t, "the project", r.project.files(true), r.task.files(true))
			r.expect()
		})
	}
}

func TestOnlyPermissionBitsAreProposed(t *testing.T) {
	r := start(t, "", "")
	r.task.sh("echo a >a")
	r.overlay.lie = func(items []stage.Item) []stage.Item {
		items[0].Mode = 1<<32 - 1
		return items
	}
	if mode := r.change().Files[0].After.Mode; mode != 0o777 {
		t.Errorf("the mode is %v", mode)
	}
}

func TestPathsStoresNothing(t *testing.T) {
	r := start(t, "limits: {proposal_files: 1}", "echo a >a; echo b >b; echo c >c")
	r.task.sh("echo A >a; rm b; touch -d 2001-01-01 c; mkdir d; echo e >.env")
	paths, err := r.Paths(t.Context())
	check(t, err)
	equal(t, "the paths", paths, []store.Text{"a", "b"})
	if len(r.contents.held) > 0 {
		t.Errorf("%d contents were stored", len(r.contents.held))
	}
}

func TestFalseClaimsAreRefused(t *testing.T) {
	file := func(p store.Text, size int64) stage.Item { return stage.Item{Path: p, Type: stage.File, Size: size} }
	lies := map[string][]stage.Item{
		"listed twice|":          {file("new", 4), file("new", 4)},
		"type is unknown|":       {{Path: "new", Type: "door"}},
		"negative|":              {file("new", -1)},
		"target|empty":           {{Path: "l", Type: stage.Link}},
		"target|NUL":             {{Path: "l", Type: stage.Link, Link: "a\x00"}},
		"parent|missing":         {file("nowhere/x", 0)},
		"parent|a link":          {file("link/f", 0)},
		"parent|a file":          {file("new", 4), file("new/x", 0)},
		"parent|under a deleted": {{Path: "d", Type: stage.Absent}, file("d/e/f", 0)},
		"size that|too small":    {file("new", 2)},
		"size that|too large":    {file("new", 9)},
		"folders deep|":          {file(store.Text(strings.Repeat("a/", 257)+"a"), 0)},
		"longer than|":           {file(store.Text(strings.Repeat("a/", 3000)+"a"), 0)},
	}
	for _, p := range []store.Text{"", ".", "..", "../x", "/etc/x", "d/../new", "./new", "d//f", "d/", "a\x00b", store.Text(strings.Repeat("n", 256))} {
		lies["plain path|"+string(p)] = []stage.Item{file(p, 0)}
	}
	r := start(t, "", "mkdir -p d/e; : >d/e/f; ln -s d/e link")
	r.task.sh("echo new >new")
	for name, items := range lies {
		r.overlay.lie = func([]stage.Item) []stage.Item { return items }
		want, _, _ := strings.Cut(name, "|")
		if _, err := r.Request(t.Context(), change.Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v", name, err)
		}
	}
}

func TestLimitsAreRefusedBeforeReading(t *testing.T) {
	for key, script := range map[string]string{
		"limits.proposal_files": "echo 1 >1; echo 2 >2; rm a",
		"limits.proposal_bytes": "seq 200 >1; seq 200 >2",
	} {
		r := start(t, "limits: {proposal_files: 2, proposal_bytes: 1KiB}", "echo a >a")
		r.task.sh(script)
		if _, err := r.Request(t.Context(), change.Options{}); err == nil || !strings.Contains(err.Error(), key) {
			t.Errorf("got %v, want %s named", err, key)
		}
		equal(t, "the files read", r.overlay.opened, nil)
	}
}

func TestLimitsCountOnlyWhatIsProposed(t *testing.T) {
	r := start(t, "limits: {proposal_files: 2}", "for n in a b c; do echo $n >$n; done; echo out >.gitignore;"+repository)
	r.task.sh("touch -d 2001-01-01 a b c; echo A >a; mkdir out; touch out/1 out/2 out/3")
	r.expect("modified a +1 -1", "ignored out/ 3")
	r.task.sh("echo B >b; echo C >c")
	if _, err := r.Request(t.Context(), change.Options{}); err == nil || !strings.Contains(err.Error(), "changed 3 paths") {
		t.Errorf("got %v", err)
	}
}

func TestHugeSizesDoNotWrapAround(t *testing.T) {
	r := start(t, "", "")
	r.overlay.lie = func([]stage.Item) (items []stage.Item) {
		for i := range 4 {
			items = append(items, stage.Item{Path: store.Text(fmt.Sprint(i)), Type: stage.File, Size: 1 << 62})
		}
		return items
	}
	if _, err := r.Request(t.Context(), change.Options{}); err == nil || !strings.Contains(err.Error(), "limits.proposal_bytes") {
		t.Errorf("got %v", err)
	}
}

// sink stores nothing.
type sink struct{ store.ContentReader }

func (sink) Put(r io.Reader) (store.Digest, int64, error) {
	n, err := io.Copy(io.Discard, r)
	return store.Digest{1}, n, err
}

func TestLargeFilesAreStreamed(t *testing.T) {
	r := start(t, "", "")
	r.task.sh("truncate -s 64M big")
	r.Contents = sink{r.contents}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	r.expect("added big large")
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; used > 4<<20 {
		t.Errorf("64 MiB took %d bytes of memory", used)
	}
}

func TestRisks(t *testing.T) {
	r := start(t, "", `mkdir -p .github/workflows d many; echo 'on: push' >.github/workflows/ci.yml; echo a >a
		ln -s /opt venv; ln -s .. d/up; for n in 1 2 3 4 5 6; do echo $n >many/$n; done`)
	r.task.sh(`mv .github/workflows/ci.yml old.txt; chmod +x a; rm -r many
		ln -s ../x direct; ln -s venv/bin chained; ln -s chained longer; ln -s d/up/a inside; ln -s loop loop`)
	var got []string
	for _, risk := range r.request(change.Options{Message: "Tidy \u202e up"}).Risks {
		got = append(got, risk.Code+" "+string(risk.Path))
	}
	slices.Sort(got)
	equal(t, "the risks", got, []string{"ci old.txt", "executable a", "hidden-characters ", "link chained", "link direct", "link longer", "mass-deletion "})
}
