package soak

import (
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"agentgate/store"
)

// TestRow runs tasks of many kinds one after another, under one supervisor. At rest
// it must then hold no more than it did after the first of each kind.
func TestRow(t *testing.T) {
	r := newRig(t)
	r.serveMetrics()
	kinds := r.kindsOfTask()
	for i, play := range kinds {
		play(fmt.Sprint("first", i))
	}
	r.awaitNone("left behind", r.leftOver)
	supervisor, before := r.status().PID, r.holdings()
	t.Logf("after %d tasks: %v, %s", len(kinds), before, r.resident())

	tasks := len(kinds)
	for round, random := range r.rounds(1000) {
		kinds[random.IntN(len(kinds))](fmt.Sprint("job", round))
		tasks++
	}
	r.awaitNone("left behind", r.leftOver)
	var after map[string]int
	r.awaitNone("more than at first", func() (grown []string) {
		after = r.holdings()
		for what, count := range after {
			if count > before[what] {
				grown = append(grown, fmt.Sprintf("%d %s, from %d", count, what, before[what]))
			}
		}
		return grown
	})
	if r.status().PID != supervisor {
		t.Error("the supervisor was replaced on the way")
	}
	t.Logf("after %d tasks: %v, %s", tasks, after, r.resident())

	// The database grows in steps, and a pruned record keeps its header.
	const step, perRecord, perHeader = 1 << 20, 2 << 10, 1 << 10
	records, whole := int64(len(r.records())), r.status().JournalSize
	r.run("prune", "--older-than", "0s")
	r.run("verify")
	pruned, left := r.status().JournalSize, ask[[]store.Task](r, "ls")
	t.Logf("%d records take %d KiB, and %d KiB once pruned", records, whole>>10, pruned>>10)
	if whole > step+records*perRecord || pruned > step+records*perHeader || len(left) > 0 {
		t.Errorf("the journal is too large, or some of the %d tasks were not pruned: %d are left", tasks, len(left))
	}
}

// kindsOfTask returns functions that each take a task of that name to its end.
func (r *rig) kindsOfTask() []func(name string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "served") }))
	r.Cleanup(server.Close)
	address := fmt.Sprint("host.agentgate.internal:", server.Listener.Addr().(*net.TCPAddr).Port)
	policy := filepath.Join(r.work, "policy.yaml")
	r.check(os.WriteFile(policy, []byte("network: {allow: ['"+address+"']}"), 0o600))
	r.check(os.WriteFile(filepath.Join(r.project, "file"), []byte("at first\n"), 0o644))

	start := func(name string, command ...string) *job {
		return r.start(r.command(r.Context(), append([]string{"run", "--name", name, "--policy", policy, "--"}, command...)...))
	}
	exits := func(want int, j *job) {
		if code := r.finish(j); code != want {
			r.Fatalf("%q exited %d, and not %d: %s", j.Args[1:], code, want, &j.stderr)
		}
	}
	proposal := func() string {
		var pending []store.Proposal
		r.await("a proposal", func() bool { pending = ask[[]store.Proposal](r, "pending"); return len(pending) > 0 })
		return pending[0].ID.String()
	}
	const edit = `printf '%-20s\n' "$0" >file`
	return []func(string){
		func(name string) { exits(0, start(name, "true")) },
		func(name string) { exits(7, start(name, "sh", "-c", "seq 300; seq 30 >&2; exit 7")) },
		func(name string) { exits(125, start(name, "no-such-program")) },
		func(name string) { exits(0, start(name, "curl", "-fsS", "http://"+address)) },
		func(name string) {
			exits(0, start(name, "sh", "-c", edit, name))
			id := proposal()
			r.run("approve", id)
			r.run("undo", id)
			r.run("rm", name)
		},
		func(name string) {
			exits(0, start(name, "sh", "-c", edit, name))
			r.run("deny", proposal())
			r.run("rm", name)
		},
		func(name string) {
			task := start(name, "sh", "-c", edit+"; agentgate propose", name)
			r.run("approve", proposal())
			exits(0, task)
		},
		func(name string) {
			task := start(name, "agentgate", "request", "--", "echo", name)
			r.run("approve", proposal())
			exits(0, task)
		},
		func(name string) {
			task := start(name, "agentgate", "request", "--", "true")
			proposal()
			r.check(task.Process.Kill())
			r.run("stop", name)
		},
	}
}

func (r *rig) serveMetrics() {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	r.check(err)
	free.Close()
	r.check(os.WriteFile(filepath.Join(r.home, "forwarding.yaml"), []byte("metrics: "+free.Addr().String()), 0o600))
}

// holdings counts what the supervisor has, and what lies in the home beside the journal.
func (r *rig) holdings() map[string]int {
	status := r.status()
	request, err := http.NewRequestWithContext(r.Context(), http.MethodGet, status.Forwarding.Metrics, nil)
	r.check(err)
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	r.check(err)
	defer response.Body.Close()
	metrics, err := io.ReadAll(response.Body)
	r.check(err)
	descriptors, err := os.ReadDir(fmt.Sprintf("/proc/%d/fd", status.PID))
	r.check(err)
	held := map[string]int{"goroutines": r.number(`(?m)^agentgate_goroutines (\d+)$`, metrics), "descriptors": len(descriptors)}

	lists, err := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", status.PID))
	r.check(err)
	for _, list := range lists {
		children, _ := os.ReadFile(list) // the thread may have ended
		held["child processes"] += len(strings.Fields(string(children)))
	}

	// A project keeps its latest snapshot and may keep a spare.
	const keptSnapshots = 2
	var bytes int64
	r.check(filepath.WalkDir(r.home, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if folder := filepath.Dir(path); folder == filepath.Join(r.home, "snapshots") && entry.Name() != "holds" {
			held["snapshots"]++
			return fs.SkipDir
		} else if folder == r.home && entry.Name() == store.FileName {
			return nil
		}
		info, err := entry.Info()
		if held["files"]++; err == nil && info.Mode().IsRegular() {
			bytes += info.Size()
		}
		return err
	}))
	held["bytes"], held["snapshots"] = int(bytes), max(held["snapshots"], keptSnapshots)
	return held
}

// resident says how much memory the supervisor takes.
func (r *rig) resident() string {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", r.status().PID))
	r.check(err)
	return fmt.Sprintf("%d MiB of its own memory", r.number(`RssAnon:\s*(\d+)`, status)>>10)
}

func (r *rig) number(pattern string, text []byte) int {
	match := regexp.MustCompile(pattern).FindSubmatch(text)
	if match == nil {
		r.Fatalf("no %s in:\n%s", pattern, text)
	}
	n, err := strconv.Atoi(string(match[1]))
	r.check(err)
	return n
}
