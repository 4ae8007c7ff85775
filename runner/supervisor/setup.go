package supervisor

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"agentgate/boundary/hostfile"
	"agentgate/boundary/policy"
	"agentgate/runner"
	"agentgate/runner/internal/cache"
	"agentgate/runner/internal/lockfile"
	"agentgate/runner/internal/sandbox"
	"agentgate/runner/internal/snapshot"
	"agentgate/runner/internal/stage"
	"agentgate/runner/internal/toolchain"
	"agentgate/store"
)

// usualHomeFolders are where package managers leave what a build needs later.
func usualHomeFolders() []string {
	return []string{
		"~/.bundle", "~/.cache", "~/.cargo", "~/.cargo-home", "~/.gem", "~/.gomodcache", "~/.gradle", "~/.local/bin", "~/.local/lib",
		"~/.local/share/uv", "~/.local/share/virtualenvs", "~/.m2", "~/.nuget", "~/go",
	}
}

// A proposedChange is what a check's sandbox will have on top of the project.
type proposedChange struct {
	*store.Change
	// land plans it onto a snapshot.
	land func(*snapshot.Snapshot) (store.Landing, error)
}

// touchesLockfile reports whether setup has to run with a change before its checks.
func touchesLockfile(setup policy.Setup, change *store.Change) bool {
	lockfiles := lockfile.Set{More: setup.Lockfiles}
	return slices.ContainsFunc(change.Files, func(f store.File) bool { return lockfiles.Has(string(f.Path)) || lockfiles.Has(string(f.From)) })
}

// furnishCheck is [supervisor.furnish] for a check, which fails if setup does.
func (s *supervisor) furnishCheck(ctx context.Context, p *plan, proposed *proposedChange, result *store.CheckResult) (goOn bool, err error) {
	// A result goes stale with the project alone, whatever its snapshot has or lacks besides.
	if result.Tree, err = s.snapshots.Fingerprint(ctx, s.snapshotOptions(p.setup.Project, p.policy, p.env)); err != nil {
		return false, err
	}
	err = s.furnish(ctx, p, proposed)
	if f, failed := errors.AsType[choreFailure](err); failed {
		result.ExitCode, result.Error = f.ended.ExitCode, store.Text(f.Error())
		result.Output, err = s.keep(f.output)
		return false, err
	}
	return err == nil, err
}

// setupRules returns the policy of setup's sandbox, for a plan whose task has these rules.
func (s *supervisor) setupRules(like plan, task *policy.Policy) (*policy.Policy, error) {
	like.policy = task
	rules, err := s.withProjectGrants(&like)
	if network := task.Setup().Network; err == nil && network != nil {
		return rules.WithNetwork(network)
	}
	return rules, err
}

// runSetup returns what the policy's setup makes of the project's lockfiles, or
// nil if it has none. If a proposed change touches a lockfile, setup runs with
// that change, and the result is kept for that change alone.
func (s *supervisor) runSetup(ctx context.Context, p *plan, proposed *proposedChange) (*cache.Entry, error) {
	setup := p.policy.Setup()
	if setup.Command == nil {
		return nil, nil
	}
	rules, err := s.setupRules(*p, p.policy)
	if err != nil {
		return nil, err
	}
	c, done := s.newChore(p, bySetup, rules, setup.Command...)
	defer done()
	if p.follower != nil {
		like := *p
		c.follower = &follower{task: p.follower.task, narrow: func(task *policy.Policy) (*policy.Policy, error) { return s.setupRules(like, task) }}
	}
	c.hint = "mend `setup` in the policy; it cannot ask, so list the hosts that it needs under setup.network"
	lockfiles := lockfile.Set{More: setup.Lockfiles}
	var changed []byte
	if proposed != nil && touchesLockfile(setup, proposed.Change) {
		changed, _ = json.Marshal(proposed.Change) // it came from JSON
	}
	var runtimes string
	if p.box.Image.Host {
		runtimes = toolchain.Runtimes(p.env, p.box.Project)
	}
	labelNow := func() (cache.Label, error) {
		sum, err := lockfiles.Sum(ctx, string(p.setup.Project), p.policy)
		return p.label(bySetup, fmt.Sprintf("%q %q", setup.Command, setup.Keep), p.policy.Sight(), runtimes, sum.String(), string(changed)), err
	}
	label, err := labelNow()
	if err != nil {
		return nil, err
	}
	if kept := s.caches.Use(ctx, label.Key); kept != nil {
		return kept, nil
	}
	heraldOf(ctx).progress("waiting for setup") // another task may have begun it
	defer s.filling.lock(label.Key)()
	if kept := s.caches.Use(ctx, label.Key); kept != nil {
		return kept, nil
	}

	for _, folder := range slices.Concat(usualHomeFolders(), setup.Keep) {
		if g := (snapshot.Graft{Name: store.Text(folder)}); c.fitsHome(g) {
			c.grafts = overlaid(c.grafts, []snapshot.Graft{g})
		}
	}
	snap, err := s.makeStage(ctx, c.plan, c.box.Name, heraldOf(ctx).progress)
	if err == nil && changed != nil {
		c.landing, err = proposed.land(snap)
	}
	if err != nil {
		return nil, err
	}
	if now, err := labelNow(); err != nil || now.Key != label.Key {
		label.Key = store.Sum([]byte(c.box.Name)) // a lockfile was edited meanwhile, so this serves once
	}
	heraldOf(ctx).notice("running setup, as it has not run with these lockfiles")
	return s.fill(ctx, c, label, func(box *sandbox.Sandbox) ([]snapshot.Graft, error) {
		items, err := box.Stage().Scan(ctx)
		if err != nil {
			return nil, err
		}
		folders, dropped, err := installed(ctx, snap, items)
		if len(dropped) > 0 && changed == nil {
			const shown = 5
			p.notices = append(p.notices, fmt.Sprintf("setup also wrote %s, which no task gets: only ignored folders and those under setup.keep are kept",
				listPaths(dropped[:min(len(dropped), shown)], len(dropped)-shown)))
		}
		return folders, err
	})
}

// installed sorts what setup wrote into the outermost folders that are kept, and the files that are not.
func installed(ctx context.Context, snap *snapshot.Snapshot, items []stage.Item) (kept []snapshot.Graft, dropped []store.Text, err error) {
	const mostFolders = 2000
	slices.SortFunc(items, func(a, b stage.Item) int { return strings.Compare(string(a.Path+"/"), string(b.Path+"/")) })
	for _, g := range snap.Grafts {
		if slices.ContainsFunc(items, func(item stage.Item) bool { return strings.HasPrefix(string(item.Path), string(g.Path)+"/") }) {
			kept = append(kept, g)
		}
	}
	items = slices.DeleteFunc(items, func(item stage.Item) bool {
		name := string(item.Path)
		return snap.Grafted(item.Path) || hostfile.Within(name, ".git") || strings.HasPrefix(name, "~/") ||
			path.Base(name) == "__pycache__" || path.Ext(name) == ".pyc" ||
			path.Clean("/"+name) != "/"+name // the guest's word is a claim
	})
	var folders []string
	for _, item := range items {
		if item.Type == stage.Folder {
			folders = append(folders, string(item.Path)+"/")
		}
	}
	ignored, err := snap.Ignored(ctx, folders)
	inside := "\x00"
	for _, item := range items {
		switch name := string(item.Path); {
		case strings.HasPrefix(name, inside):
		case item.Type != stage.Folder:
			dropped = append(dropped, item.Path)
		case ignored[name+"/"] || snapshot.IsDependencies(path.Base(name)):
			kept, inside = append(kept, snapshot.Graft{Name: item.Path, Path: item.Path}), name+"/"
		}
	}
	if len(kept) > mostFolders {
		return nil, nil, runner.NotStarted.Errorf("setup wrote in more than %d ignored folders", mostFolders).WithHint("have git ignore a folder that holds them")
	}
	return kept, dropped, err
}
