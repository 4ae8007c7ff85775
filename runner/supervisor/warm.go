package supervisor

import (
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"agentgate/boundary/hostfile"
	"agentgate/runner/internal/cache"
	"agentgate/runner/internal/sandbox"
	"agentgate/runner/internal/snapshot"
	"agentgate/store"
)

// Go's cache is warmed by a build of agentgate's own, from the operator's files.
// The host's cache would show a task every other project, and a task's own could
// hold anything. This one is as good as the project, so checks get it too.

// warmScript runs none of the project's code: -exec takes the place of each test.
const warmScript = `go build "$@" ./...; go test "$@" -exec true ./...; go vet "$@" ./...; true`

// A goUse is what a task's execs say of its use of Go. They are claims, so they
// pick only among harmless builds.
type goUse struct {
	mu       sync.Mutex
	compiled bool
	// dir and flags are those of its last build or test.
	dir   string
	flags []string
}

func (u *goUse) note(batch []store.Launch) {
	u.mu.Lock()
	defer u.mu.Unlock()
	for _, launch := range batch {
		program, args := string(launch.Program), launch.Args
		switch {
		case path.Base(program) == "compile" && strings.Contains(program, "/pkg/tool/") && slices.Contains(args, "-o"):
			u.compiled = true
		case path.Base(program) == "go" && len(args) > 1 && slices.Contains([]string{"build", "test", "vet", "run", "install"}, args[1]):
			u.dir = path.Clean(string(launch.Dir))
			u.flags = regexp.MustCompile(` -(race|trimpath|tags[= ][\w,.]{1,200})\b`).FindAllString(strings.Join(args, " "), 3)
		}
	}
}

func (p *plan) goLabel() cache.Label { return p.label(byGo, p.policy.Sight()) }

// goModule returns the folder of the project's module that holds dir, or "".
func goModule(root, dir string) string {
	for ; hostfile.Within(dir, root); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	return ""
}

// warmGo builds the project for later sandboxes, if a task that has ended had to compile.
func (s *supervisor) warmGo(t *live) {
	t.goUse.mu.Lock()
	compiled, dir, flags := t.goUse.compiled, t.goUse.dir, strings.Fields(strings.Join(t.goUse.flags, ""))
	t.goUse.mu.Unlock()
	keepsOwn := slices.ContainsFunc(t.policy.Caches(), func(folder string) bool { return hostfile.Within(cache.GoBuild, folder) })
	if !compiled || !t.rules().Warms() || keepsOwn && len(t.policy.Checks()) == 0 {
		return
	}
	if module := goModule(string(t.setup.Project), dir); module != "" {
		s.activity.spawn(func() {
			ctx, cancel := context.WithCancel(s.life)
			defer cancel()
			err := s.buildGo(ctx, t, module, flags)
			if errors.Is(err, cache.ErrTooLarge) {
				_, err = s.caches.Remove(func(l cache.Label) bool { return l.Key == t.goLabel().Key })
			}
			if ctx.Err() == nil {
				report(err)
			}
		})
	}
}

func (s *supervisor) buildGo(ctx context.Context, t *live, module string, flags []string) error {
	label := t.goLabel()
	defer s.filling.lock(store.Digest{})() // one at a time, as nobody waits for them
	like := *t.plan
	like.policy, like.task = t.tightening(), 0
	rules, err := s.withProjectGrants(&like)
	if err != nil || rules.Sight() != t.policy.Sight() {
		return err
	}
	c, done := s.newChore(&like, byGo, rules, append([]string{"sh", "-c", warmScript, "warm"}, flags...)...)
	defer done()
	c.setup.Dir = store.Text(module)
	own := snapshot.Graft{Name: cache.GoBuild}
	if err := s.furnish(ctx, &like, nil); err != nil || !c.fitsHome(own) {
		return err
	}
	last := s.caches.Use(ctx, label.Key)
	if last != nil {
		own.Source = last.Dir(0)
	}
	today, err := s.snapshots.Fingerprint(ctx, s.snapshotOptions(t.setup.Project, rules, t.env))
	// The date is there for a toolchain that has been upgraded.
	label.Stamp = strings.Join(append(flags, module, today.String(), time.Now().Format(time.DateOnly)), " ")
	if err != nil || last != nil && last.Stamp == label.Stamp {
		return err
	}
	c.grafts = overlaid(like.grafts, []snapshot.Graft{own})
	snap, err := s.makeStage(ctx, c.plan, c.box.Name, nil)
	if err == nil {
		_, err = s.fill(ctx, c, label, func(*sandbox.Sandbox) ([]snapshot.Graft, error) {
			return slices.DeleteFunc(slices.Clone(snap.Grafts), func(g snapshot.Graft) bool { return g.Name != own.Name }), nil
		})
	}
	return err
}
