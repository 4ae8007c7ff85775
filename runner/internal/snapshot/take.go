package snapshot

import (
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"agentgate/boundary/hostfile"
	"agentgate/boundary/policy"
	"agentgate/runner"
	"agentgate/runner/internal/project"
	"agentgate/store"
)

// Options say what a snapshot holds.
type Options struct {
	Project project.Project
	Policy  *policy.Policy
	// Env is the operator's environment, in which their git configuration is found.
	Env []string
	// UID and GID own the files. Only root can name another user.
	UID, GID int
	// Hide are absolute paths to leave out, if they lie in the project.
	Hide []string
	// Grafts take the place of the project's folders of their names.
	Grafts []Graft
	// Foreign leaves out the dependencies that were built for this machine.
	Foreign bool
	// Progress, if set, gets a line now and then once a second has passed. It is
	// called from another goroutine, but never after the call has returned.
	Progress func(string)
}

func (o Options) lineageKey() lineageKey {
	return lineageKey{store.Text(o.Project.Root), o.UID, o.GID}
}

// passes is how often a project that changes during a build is scanned.
const passes = 3

// Take returns a snapshot of the project as it is now, held by holder until
// [Store.Release]. Any earlier hold of holder's ends, if Take succeeds.
func (s *Store) Take(ctx context.Context, holder string, o Options) (*Snapshot, error) {
	meter, stop := startMeter(o.Progress)
	defer stop()
	l, leave, err := s.enter(ctx, o.lineageKey())
	if err != nil {
		return nil, err
	}
	snapshot, err := s.take(ctx, holder, l, &survey{Options: o, scratch: s.dir, recall: &l.recall, meter: meter})
	leave()
	_ = s.prune() // what stays is untrusted, and the next Open removes it
	if hostfile.NoRoom(err) {
		return nil, runner.Failed.Errorf("there is no room in %s for a snapshot of %s", s.dir, o.Project.Root).
			WithHint("free some space there, and `agentgate rm` can then delete finished tasks; or set AGENTGATE_HOME to a larger disk")
	}
	return snapshot, err
}

// Fingerprint returns the fingerprint that [Store.Take] would give now.
func (s *Store) Fingerprint(ctx context.Context, o Options) (store.Digest, error) {
	meter, stop := startMeter(o.Progress)
	defer stop()
	l, leave, err := s.enter(ctx, o.lineageKey())
	if err != nil {
		return store.Digest{}, err
	}
	defer leave()
	view, err := (&survey{Options: o, scratch: s.dir, recall: &l.recall, meter: meter}).scan(ctx)
	if err != nil {
		return store.Digest{}, err
	}
	digest, _ := fingerprint(view.root)
	return digest, nil
}

func (s *Store) take(ctx context.Context, holder string, l *lineage, sv *survey) (*Snapshot, error) {
	view, err := sv.scan(ctx)
	if err != nil {
		return nil, err
	}
	digest := store.Sum(encodeManifest(view.root))
	f, latest, ready := s.choose(l, digest)
	if !ready {
		if f, view, err = s.build(ctx, sv, view, f, latest); err != nil {
			return nil, err
		}
		manifest := encodeManifest(view.root)
		digest = store.Sum(manifest)
		err = os.WriteFile(f.manifestFile(), manifest, 0o600)
	}
	sum := summary{Lineage: sv.lineageKey(), Boot: s.boot, Used: time.Now(), Manifest: digest, Notices: view.notices, Grafts: view.grafts}
	sum.Fingerprint, sum.Files = fingerprint(view.root)
	if err == nil {
		err = f.writeSummary(sum)
	}
	if err != nil {
		if !ready {
			err = errors.Join(err, f.remove())
		}
		return nil, err
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	f.summary = sum
	l.snapshots = slices.Insert(slices.DeleteFunc(l.snapshots, func(other *frozen) bool { return other == f }), 0, f)
	if err := s.hold(holder, f); err != nil {
		return nil, err
	}
	return f.snapshot(), nil
}

// choose returns a snapshot that already has this manifest. Failing that, it
// takes out of the lineage one that may be updated, if there is any, and
// returns the latest as well, to share files with.
func (s *Store) choose(l *lineage, manifest store.Digest) (f, latest *frozen, ready bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, f := range l.snapshots {
		if s.trusts(f) && f.Manifest == manifest && f.intact() {
			return f, nil, true
		}
	}
	for i, f := range l.snapshots {
		switch {
		case !s.trusts(f):
		case !s.isHeld(f):
			l.snapshots = slices.Delete(l.snapshots, i, i+1)
			return f, latest, false
		case latest == nil:
			latest = f
		}
	}
	return nil, latest, false
}

// build makes f, or a new snapshot if f is nil, match the project. It returns
// the view that it came to match. If it fails, the snapshot is removed.
func (s *Store) build(ctx context.Context, sv *survey, v view, f, latest *frozen) (_ *frozen, _ view, err error) {
	have := f.nodes()
	if have == nil {
		if f != nil {
			_ = f.remove() // the next Open tries again
		}
		if err := os.MkdirAll(s.dir+"/"+holdsFolder, 0o700); err != nil {
			return nil, v, err
		}
		f = new(frozen)
		if f.dir, err = os.MkdirTemp(s.dir, "s"); err != nil {
			return nil, v, err
		}
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, f.remove())
		}
	}()
	if err := f.distrust(); err != nil {
		return nil, v, err
	}
	b := blueprint{from: sv.Project.Root, to: f.treeDir(), uid: sv.UID, gid: sv.GID, meter: sv.meter}
	if b.donor = latest.nodes(); b.donor != nil {
		b.donorDir = latest.treeDir()
	}
	for pass := 1; ; pass++ {
		disturbed, err := b.build(ctx, v.root, have)
		if err != nil || len(disturbed) == 0 {
			return f, v, err
		}
		if pass == passes {
			v.notices = append(v.notices, disturbedNotice(disturbed))
			return f, v, nil
		}
		have = v.root
		if v, err = sv.scan(ctx); err != nil {
			return nil, v, err
		}
	}
}
