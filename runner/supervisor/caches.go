package supervisor

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"time"

	"agentgate/boundary/hostfile"
	"agentgate/runner"
	"agentgate/runner/internal/cache"
	"agentgate/runner/internal/project"
	"agentgate/runner/internal/sandbox"
	"agentgate/runner/internal/snapshot"
	"agentgate/runner/internal/stage"
	"agentgate/runner/internal/toolchain"
	"agentgate/runner/internal/wire"
	"agentgate/store"
)

// Who fills a cache. Only the first is ever written by a task.
const (
	byTask  = "task"
	bySetup = "setup"
	byGo    = "go"
	byAgent = "agent"
)

// label names a cache of the plan's project and image. Sandboxes share it if they agree on the rest.
func (p *plan) label(kind string, rest ...string) cache.Label {
	key := fmt.Appendf(nil, "%q %q %q %q", kind, p.setup.Project, p.box.Image.Identity(), rest)
	return cache.Label{Cache: runner.Cache{Project: p.setup.Project, Kind: kind}, Key: store.Sum(key)}
}

// taskLabel holds the whole policy and the agent, so that no task leaves anything
// for one that may do more, or may see less.
func (p *plan) taskLabel(folder string) cache.Label {
	return p.label(byTask, folder, p.setup.Agent, string(p.policy.Freeze()))
}

func graftsOf(e *cache.Entry) (grafts []snapshot.Graft) {
	if e != nil {
		for n, name := range e.Folders {
			grafts = append(grafts, snapshot.Graft{Name: name, Source: e.Dir(n)})
		}
	}
	return grafts
}

// overlaid returns both lists, without those of the first that lie in one of the second.
func overlaid(under, over []snapshot.Graft) []snapshot.Graft {
	return append(slices.DeleteFunc(slices.Clone(under), func(u snapshot.Graft) bool {
		return slices.ContainsFunc(over, func(o snapshot.Graft) bool { return hostfile.Within(string(u.Name), string(o.Name)) })
	}), over...)
}

// furnish picks the folders that a plan's snapshot is to have beside the
// project's, and runs setup if that is due. It gives none that a task wrote.
func (s *supervisor) furnish(ctx context.Context, p *plan, proposed *proposedChange) error {
	installed, err := s.runSetup(ctx, p, proposed)
	if p.grafts = graftsOf(installed); p.policy.Warms() {
		p.grafts = overlaid(p.grafts, graftsOf(s.caches.Use(ctx, p.goLabel().Key)))
	}
	return err
}

// makeTaskStage is [supervisor.makeStage] for a task, which alone gets what other tasks have kept.
func (s *supervisor) makeTaskStage(ctx context.Context, p *plan, name string, progress func(string)) (*snapshot.Snapshot, error) {
	if p.login != nil {
		return s.makeStage(ctx, p, name, progress)
	}
	if err := s.furnish(ctx, p, nil); err != nil {
		return nil, tellFailure(ctx, err)
	}
	for _, folder := range p.policy.Caches() {
		kept := snapshot.Graft{Name: store.Text(folder), Shared: true}
		if !p.fitsHome(kept) {
			p.notices = append(p.notices, folder+" is not kept between tasks, as the sandbox has a mount or the project in it or around it; name a folder beside those")
		} else if e := s.caches.Use(ctx, p.taskLabel(folder).Key); e != nil {
			kept.Source = e.Dir(0)
			p.grafts = overlaid(p.grafts, []snapshot.Graft{kept})
		} else if i := slices.IndexFunc(p.grafts, func(g snapshot.Graft) bool { return g.Name == kept.Name }); i >= 0 {
			p.grafts[i].Shared = true // it starts from what agentgate has made
		} else {
			p.grafts = append(p.grafts, kept)
		}
	}
	return s.makeStage(ctx, p, name, progress)
}

// fitsHome reports whether a graft is the project's, or a link to it can be made in the home folder.
func (p *plan) fitsHome(g snapshot.Graft) bool {
	rest, inHome := g.InHome()
	link := path.Join(p.box.View.Home, rest)
	clashes := func(m toolchain.Mount) bool {
		return hostfile.Within(m.Target, link) || hostfile.Within(link, m.Target)
	}
	return !inHome || !clashes(toolchain.Mount{Target: p.box.Project}) && !slices.ContainsFunc(p.box.View.Mounts, clashes) && !slices.Contains(p.box.Scratch(), link)
}

// graftLinks lead from the home folder to its grafts.
func (p *plan) graftLinks() (links []wire.Link) {
	grafts := snapshot.Grafts(p.box.Layers.Lower)
	for _, g := range grafts {
		// One that setup made may have a task's in it.
		tainted := slices.ContainsFunc(grafts, func(in snapshot.Graft) bool { return in.Shared && hostfile.Within(string(in.Name), string(g.Name)) })
		if rest, inHome := g.InHome(); inHome && (!tainted || !p.wary) && p.fitsHome(g) {
			links = append(links, wire.Link{Path: store.Text(path.Join(p.box.View.Home, rest)), To: store.Text(p.box.Project) + "/" + g.Path})
		}
	}
	return links
}

// cacheRisks names the folders of the project that an action finds as other tasks left them.
func (p *plan) cacheRisks() (risks []store.Risk) {
	for _, g := range snapshot.Grafts(p.box.Layers.Lower) {
		if _, inHome := g.InHome(); g.Shared && !inHome {
			risks = append(risks, store.Risk{Code: "unshown", Message: "The command will see " + g.Name + ", a cache that earlier tasks wrote and that is not shown."})
		}
	}
	return risks
}

// homeless is a stage without what its task wrote in the home folder's grafts.
type homeless struct{ stage.Stage }

func (h homeless) Scan(ctx context.Context) ([]stage.Item, error) {
	items, err := h.Stage.Scan(ctx)
	return slices.DeleteFunc(items, func(item stage.Item) bool { return snapshot.IsHome(item.Path) }), err
}

// draft copies folders out of a sandbox whose command has ended. The caller discards it, unless it fails.
func (s *supervisor) draft(ctx context.Context, p *plan, box *sandbox.Sandbox, label cache.Label, folders []snapshot.Graft) (*cache.Draft, error) {
	user := sandbox.TaskUser()
	d, err := s.caches.Begin(label, cache.Bounds{Bytes: p.policy.Limits().Cache, UID: user.UID, GID: user.GID})
	if err != nil {
		return nil, err
	}
	for _, g := range folders {
		if err := box.Pack(ctx, string(g.Path), func(packed io.Reader) error { return d.Add(string(g.Name), packed, p.box.Layers.Lower, string(g.Path)) }); err != nil {
			d.Discard()
			return nil, fmt.Errorf("%s cannot be kept: %w", g.Name, err)
		}
	}
	return d, nil
}

// keepCaches takes the folders that a task has written for later ones, unless it
// was cut short. A failure costs only time, so the task's result stands.
func (s *supervisor) keepCaches(t *live, e ending) {
	if _, halted := t.haltReason(); halted || t.streams == nil || e.State == store.Interrupted || e.ExitCode == exitKilled || t.setup.Parent != 0 || t.box.Layers.Untouched() {
		return
	}
	ctx, cancel := context.WithTimeout(s.life, 10*time.Minute)
	defer cancel()
	for _, g := range snapshot.Grafts(t.box.Layers.Lower) {
		if !g.Shared || !slices.Contains(t.rules().Caches(), string(g.Name)) {
			continue
		}
		label := t.taskLabel(string(g.Name))
		d, err := s.draft(ctx, t.plan, t.sandbox, label, []snapshot.Graft{g})
		if errors.Is(err, cache.ErrTooLarge) {
			_, removal := s.caches.Remove(func(l cache.Label) bool { return l.Key == label.Key })
			report(removal)
			err = fmt.Errorf("%w; the next task starts it afresh", err)
		}
		if err != nil {
			t.notify("%v", err)
			report(s.journal.Append(t.id, store.BySupervisor, store.Notice{Text: store.Text(err.Error())}))
			continue
		}
		if d.Fresh > 0 && s.journal.Append(t.id, store.BySupervisor, store.Notice{Text: "kept " + g.Name + " for later tasks"}) == nil {
			s.caches.Commit(ctx, d)
		}
		d.Discard()
	}
}

func (s *supervisor) removeCaches(_ context.Context, from wire.From[store.Text]) ([]runner.Cache, error) {
	if from.Request == "" {
		return s.caches.Remove(func(cache.Label) bool { return true })
	}
	found, err := project.Find(string(from.Request), from.Env)
	if err != nil {
		return nil, err
	}
	return s.caches.Remove(func(l cache.Label) bool { return string(l.Project) == found.Root })
}

// hideCaches keeps from a sandbox all that tasks have written for each other.
func (p *plan) hideCaches() {
	p.wary = true
	for _, g := range snapshot.Grafts(p.box.Layers.Lower) {
		if _, inHome := g.InHome(); g.Shared && !inHome {
			p.box.View.MaskFolders = append(p.box.View.MaskFolders, path.Join(p.box.Project, string(g.Path)))
		}
	}
}
