package snapshot

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"agentgate/runner"
)

func TestMain(m *testing.M) {
	must(0, flag.Set("rapid.seed", "1"))
	must(0, flag.Set("rapid.checks", "25"))
	must(0, flag.Set("rapid.nofailfile", "true"))
	must(0, flag.Set("rapid.shrinktime", "3s"))
	os.Exit(m.Run())
}

func TestCopiesExactly(t *testing.T) {
	f := newFixture(t)
	f.write("src/\xff\n.go", strings.Repeat("long ", 100_000))
	f.write(f.base+"/outside/secret", "s")
	f.sh(`mkdir empty locked; echo x >locked/file; chmod 444 locked/file; chmod 555 locked; : >zero; chmod 755 zero
		ln -s ../outside out; ln -s nowhere dangling; touch -h -d 2001-02-03 dangling src zero`)
	s := f.take("t1")
	f.wantCopy(s)
	if s.Files != 5 || len(s.Notices) > 0 || strings.ContainsAny(strings.TrimPrefix(s.Dir, f.base), ",:") {
		t.Errorf("got %+v", s)
	}
	if sameFile(s.Dir+"/zero", f.path("zero")) {
		t.Error("the snapshot shares a file with the project")
	}
}

func TestDropsSetuidAndSpecialFiles(t *testing.T) {
	f := newFixture(t)
	f.sh("echo x >tool; chmod 6755 tool; mkfifo pipe .gitignore; git init -q")
	s := f.take("t1")
	f.equal(names(s), "tool")
	f.equal(must(os.Stat(s.Dir+"/tool")).Mode().String(), "-rwxr-xr-x")
}

func TestLeavesOutWhatIsHidden(t *testing.T) {
	f := newFixture(t)
	for _, name := range []string{".env", "a/.env.local", "a/main.go", "secrets/deep/key", "docs/only.txt", "state/journal.db"} {
		f.write(name, "x")
	}
	f.check(os.Symlink(f.root, f.base+"/alias"))
	f.policy(`files: {read: ["**/*.go", "**/*.db", "secrets/**", "**/.env*"], never: ["secrets/**", "absent.txt"]}`)
	f.options.Hide = []string{f.base + "/alias/state", "/nowhere"}
	f.store = must(Open(f.path("store.db")))
	f.equal(names(f.take("t1")), "a a/main.go")
}

func TestReusesUpdatesAndShares(t *testing.T) {
	f := newFixture(t)
	f.write("same", "1")
	f.write("dir/edited", "1")
	first := f.take("t1")
	before := describe(first.Dir)
	f.equal(f.take("t2").Dir, first.Dir)

	f.write("dir/edited", "2")
	second := f.take("t3")
	f.wantCopy(second)
	if second.Dir == first.Dir || !sameFile(first.Dir+"/same", second.Dir+"/same") {
		t.Error("a held snapshot was not shared with a new one")
	}

	f.check(f.store.Release("t3"))
	f.sh("chmod 600 same")
	third := f.take("t4")
	f.equal(third.Dir, second.Dir)
	f.wantCopy(third)
	if !maps.Equal(describe(first.Dir), before) {
		t.Error("a held snapshot changed")
	}

	f.check(errors.Join(f.store.Release("t1"), f.store.Release("t2")))
	f.write("new", "")
	spare := f.take("t5")
	f.equal(spare.Dir, first.Dir)
	f.wantCopy(spare)
	if !sameFile(third.Dir+"/dir/edited", spare.Dir+"/dir/edited") {
		t.Error("the spare shares nothing with the latest")
	}
}

// Whatever the edits, releases and restarts, a new snapshot is the project and a
// held one stays as it was.
func TestAnyHistory(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		f := newFixture(t)
		held := map[string]map[string]string{}
		holder := rapid.SampledFrom([]string{"t1", "t2", "../t3"})
		vacate := func(r *rapid.T) string {
			path := f.path(rapid.StringMatching(`[ab](/[ab]){0,2}`).Draw(r, "path"))
			for above := filepath.Dir(path); above != f.root; above = filepath.Dir(above) {
				if !isRealFolder(above) {
					_ = os.Remove(above)
				}
			}
			f.check(os.MkdirAll(filepath.Dir(path), 0o755))
			if info, err := os.Lstat(path); err == nil && (!info.Mode().IsRegular() || rapid.Bool().Draw(r, "unlink")) {
				f.check(os.RemoveAll(path))
			}
			return path
		}
		r.Repeat(map[string]func(*rapid.T){
			"write":  func(r *rapid.T) { f.write(vacate(r), rapid.StringMatching(`[xy]`).Draw(r, "text")) },
			"link":   func(r *rapid.T) { _ = os.Symlink("elsewhere", vacate(r)) },
			"chmod":  func(r *rapid.T) { _ = os.Chmod(vacate(r), 0o700) },
			"reopen": func(*rapid.T) { f.reopen() },
			"release": func(r *rapid.T) {
				name := holder.Draw(r, "holder")
				f.check(f.store.Release(name))
				delete(held, name)
			},
			"take": func(r *rapid.T) {
				name := holder.Draw(r, "holder")
				f.take(name)
				held[name] = describe(f.root)
			},
			"": func(r *rapid.T) {
				for name, want := range held {
					if got := describe(must(f.store.Held(name)).Dir); !maps.Equal(got, want) {
						r.Fatalf("%s holds %v, want %v", name, got, want)
					}
				}
				if len(f.store.Holders()) != len(held) || f.stored() > len(held)+2 {
					r.Fatalf("%d snapshots for holders %q", f.stored(), f.store.Holders())
				}
			},
		})
	})
}

func TestSeesEditsWithinOneTick(t *testing.T) {
	f := newFixture(t)
	seen := map[string]bool{}
	for i := range 30 {
		text := fmt.Sprintf("%03d", i)
		f.write("file", text)
		s := f.take("t1")
		f.equal(string(must(os.ReadFile(s.Dir+"/file"))), text)
		f.check(f.store.Release("t1"))
		seen[s.Fingerprint.String()] = true
	}
	if len(seen) != 30 {
		t.Errorf("30 versions had %d fingerprints", len(seen))
	}
}

func TestSeesAnEditThatKeepsSizeAndTime(t *testing.T) {
	f := newFixture(t)
	f.sh("echo 1 >file; touch -d 2001-01-01 file")
	f.take("t1")
	f.sh("echo 2 >file; touch -d 2001-01-01 file")
	f.wantCopy(f.take("t1"))
}

func TestProjectChangesBetweenScanAndCopy(t *testing.T) {
	f := newFixture(t)
	for _, name := range []string{"edited", "gone", "fifo", "linked", "dir/secret", f.base + "/outside/secret"} {
		f.write(name, "old")
	}
	sv := &survey{Options: f.opts(), scratch: f.store.dir, recall: new(recall), meter: new(meter)}
	view := must(sv.scan(t.Context()))
	f.sh("echo longer >edited; rm -r gone fifo linked dir; mkfifo fifo; ln -s ../outside dir; ln -s ../outside/secret linked")
	built, view, err := f.store.build(t.Context(), sv, view, nil, nil)
	f.check(err)
	want := describe(f.root)
	delete(want, "fifo")
	if got := describe(built.treeDir()); !maps.Equal(got, want) || len(view.notices) > 0 {
		t.Errorf("got %v with %q, want %v", got, view.notices, want)
	}
}

func TestConcurrentTakesOfAChangingProject(t *testing.T) {
	f := newFixture(t)
	var takers sync.WaitGroup
	for i := range 6 {
		takers.Go(func() {
			name := fmt.Sprint("t", i)
			for round := range 5 {
				text := fmt.Sprint(round)
				f.write(name+"/file", text)
				s := must(f.store.Take(t.Context(), name, f.opts()))
				f.equal(string(must(os.ReadFile(s.Dir+"/"+name+"/file"))), text)
				must(0, errors.Join(f.store.Release(name), os.RemoveAll(f.path(name))))
			}
		})
	}
	takers.Wait()
	f.wantCopy(f.take("last"))
}

func TestTrustsNothingUnfinished(t *testing.T) {
	for name, damage := range map[string]func(f *fixture, dir string){
		"crash":      func(f *fixture, dir string) { f.check(os.Remove(dir + "/summary")); f.reopen() },
		"torn":       func(f *fixture, dir string) { f.write(dir+"/summary", "{"); f.reopen() },
		"manifest":   func(f *fixture, dir string) { f.write(dir+"/manifest", "\x01"); f.write("new", "") },
		"power loss": func(f *fixture, _ string) { f.store.boot = "another" },
		"removed":    func(f *fixture, dir string) { f.check(os.RemoveAll(filepath.Dir(dir))) },
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.write("file", "whole")
			s := f.take("t1")
			f.check(errors.Join(f.store.Release("t1"), os.Truncate(s.Dir+"/file", 0)))
			damage(f, filepath.Dir(s.Dir))
			f.wantCopy(f.take("t2"))
			if f.stored() != 1 {
				t.Errorf("%d snapshots are stored", f.stored())
			}
		})
	}
}

func TestHoldsSurviveARestart(t *testing.T) {
	f := newFixture(t)
	f.write("file", "1")
	s := f.take("t1")
	f.check(f.store.Hold("t1/check", s))
	f.check(f.store.Release("t1"))
	f.reopen()
	f.equal(fmt.Sprint(must(f.store.Held("t1/check"))), fmt.Sprint(s))
	f.equal(f.take("t2").Dir, s.Dir)
	f.equal(fmt.Sprint(f.store.Holders()), "[t1/check t2]")
	if _, err := f.store.Held("t1"); runner.AsError(err).Code != runner.NotFound {
		t.Errorf("a released hold gave %v", err)
	}
}

func TestKeepsOnlyRecentProjects(t *testing.T) {
	f := newFixture(t)
	oldest := f.take("kept")
	for i := range recentProjects + 3 {
		f.root = fmt.Sprint(f.base, "/project", i)
		f.write("file", "")
		f.take("t1")
	}
	if f.stored() != recentProjects+1 || !isRealFolder(oldest.Dir) {
		t.Errorf("%d snapshots are stored", f.stored())
	}
}

func TestRefusals(t *testing.T) {
	f := newFixture(t)
	f.write("big", strings.Repeat("x", 2000))
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := f.store.Take(cancelled, "t1", f.opts()); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: %v", err)
	}
	f.policy("limits: {snapshot: 1KiB}")
	_, err := f.store.Take(t.Context(), "t1", f.opts())
	if e := runner.AsError(err); e.Code != runner.Invalid || !strings.Contains(string(e.Hint), "limits.snapshot") {
		t.Errorf("too large: %+v", e)
	}
	f.options.Hide = []string{f.root}
	if _, err := f.store.Take(t.Context(), "t1", f.opts()); !strings.Contains(fmt.Sprint(err), "agentgate's own") {
		t.Errorf("hidden whole: %v", err)
	}
	f.root += "/absent"
	if _, err := f.store.Take(t.Context(), "t1", f.opts()); runner.AsError(err).Code != runner.Invalid {
		t.Errorf("absent: %v", err)
	}
	if f.stored() > 0 || len(f.store.Holders()) > 0 {
		t.Error("a refusal left something behind")
	}
}

func TestFingerprint(t *testing.T) {
	f := newFixture(t)
	f.sh("git init -q; echo 1 >file")
	want := must(f.store.Fingerprint(t.Context(), f.opts()))
	f.sh("git add .; git commit -qm one; echo secret >.env; touch .swap; rm .swap")
	if f.stored() > 0 || f.take("t1").Fingerprint != want {
		t.Error("the fingerprint changed, though no file that a task sees did")
	}
	for _, edit := range []string{"echo 2 >file", "chmod +x file", "mkdir dir", "mv file dir", "rm dir/file"} {
		f.sh(edit)
		got := must(f.store.Fingerprint(t.Context(), f.opts()))
		if got == want {
			t.Errorf("%s did not change the fingerprint", edit)
		}
		want = got
	}
}

// Root snapshots for another user. Anyone else meets files that they cannot read.
func TestOwners(t *testing.T) {
	f := newFixture(t)
	f.sh("git init -q; mkdir shut ro; echo '*.log' >.gitignore; touch a.log private shut/x ro/x; ln -s a link; git add -f .; chmod 0 private shut; chmod 555 ro")
	if os.Getuid() == 0 {
		f.options.UID, f.options.GID = 1234, 4321
	}
	f.take("t1")
	f.check(f.store.Release("t1"))
	f.sh("chmod 755 ro; mv ro/x ro/y; chmod 555 ro")
	s := f.take("t1")
	if os.Getuid() != 0 {
		f.equal(names(s), ".gitignore a.log link ro ro/y")
		f.wantNotice(s, "private, shut", "permission")
	}
	f.check(filepath.WalkDir(s.Dir, func(path string, entry fs.DirEntry, err error) error {
		if st := must(entry.Info()).Sys().(*syscall.Stat_t); int(st.Uid) != f.options.UID || int(st.Gid) != f.options.GID {
			t.Errorf("%s belongs to %d:%d", path, st.Uid, st.Gid)
		}
		return err
	}))
	f.equal(fmt.Sprint(must(s.Ignored(t.Context(), []string{"a.log", "b.log"}))), "map[b.log:true]")
}

func TestProgress(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		lines := make(chan string)
		start := time.Now()
		m, stop := startMeter(func(line string) { lines <- line })
		defer stop()
		m.scanned.Store(7)
		if line := <-lines; line != "taking a snapshot: found 7 files" || time.Since(start) != time.Second {
			t.Errorf("got %q after %v", line, time.Since(start))
		}
		m.total.Store(4 << 20)
		m.built.Store(1 << 20)
		if line := <-lines; line != "taking a snapshot: 25% of 4MiB" {
			t.Errorf("got %q", line)
		}
	})
}

func FuzzManifest(f *testing.F) {
	f.Add(encodeManifest(madeFolder("", madeFile("a", nil), madeFolder("b", madeFile("c", []byte("c"))))))
	f.Fuzz(func(t *testing.T, data []byte) {
		if root := decodeManifest(data); root != nil && string(encodeManifest(root)) != string(data) {
			t.Error("a manifest did not survive decoding")
		}
	})
}
