package snapshot

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"agentgate/boundary/hostfile"
	"agentgate/boundary/policy"
	"agentgate/runner"
	"agentgate/store"
)

// A survey is what is needed to scan a project, any number of times.
type survey struct {
	Options
	scratch string // the store's folder
	recall  *recall
	meter   *meter
}

// A view is what a task should see.
type view struct {
	root    *node
	notices []store.Text
	grafts  []Graft
}

// A scanner is one scan.
type scanner struct {
	*survey
	crew
	limits policy.Limits
	hidden map[string]bool
	user   uint32
	// policyDigest tells what was recalled under one policy from another's.
	policyDigest store.Digest
	// settled is when the last file to change stops being racy.
	settled atomic.Int64
}

// Findings are what a scan learns besides nodes. An ignored folder has its own,
// which are dropped with it if it proves too large.
type findings struct {
	limit int64
	bytes atomic.Int64

	mu           sync.Mutex
	omitted      map[string]omission
	repositories []*repository
}

func newFindings(limit int64) *findings {
	return &findings{limit: limit, omitted: map[string]omission{}}
}

func (f *findings) overLimit() bool { return f.bytes.Load() > f.limit }

func (f *findings) omit(path string, why omission) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.omitted[path] = why
}

func (f *findings) merge(other *findings) {
	f.bytes.Add(other.bytes.Load())
	f.mu.Lock()
	defer f.mu.Unlock()
	maps.Copy(f.omitted, other.omitted)
	f.repositories = append(f.repositories, other.repositories...)
}

// scan describes the project. When it returns, any edit will change a stamp.
func (sv *survey) scan(ctx context.Context) (view, error) {
	s := &scanner{
		survey: sv, crew: newCrew(ctx), limits: sv.Policy.Limits(), hidden: sv.hiddenPaths(),
		user: uint32(os.Geteuid()), policyDigest: store.Sum(sv.Policy.Freeze()),
	}
	defer s.fail(nil)
	if s.hidden["."] {
		return view{}, runner.Invalid.Errorf("%s cannot be the project: it is agentgate's own folder", sv.Project.Root).
			WithHint("set AGENTGATE_HOME to another folder")
	}
	sv.meter.total.Store(0)
	sv.meter.scanned.Store(0)

	found := newFindings(s.limits.Snapshot)
	root := s.folder(unix.AT_FDCWD, sv.Project.Root, place{findings: found})
	switch {
	case s.stopped():
		return view{}, context.Cause(s.ctx)
	case found.overLimit():
		return view{}, tooLarge(sv.Project.Root, s.limits.Snapshot)
	case root == nil:
		return view{}, runner.Invalid.Errorf("the project %s is gone, or cannot be read", sv.Project.Root).
			WithHint("check its path and its permissions")
	}
	root.name = ""
	notices, err := s.finishRepositories(found)
	if err != nil {
		return view{}, err
	}
	sv.meter.total.Store(found.bytes.Load())
	v := view{root: root, notices: append(notices, omissionNotices(found.omitted, s.limits.IgnoredFolder)...)}
	if err := s.graft(&v); err != nil {
		return view{}, err
	}
	return v, waitUntil(ctx, s.settled.Load())
}

// hiddenPaths includes the store, and a repository that is not named .git.
func (sv *survey) hiddenPaths() map[string]bool {
	hidden := map[string]bool{}
	for _, path := range append([]string{sv.scratch, sv.Project.GitDir, sv.Project.CommonDir}, sv.Hide...) {
		if resolved, err := filepath.EvalSymlinks(path); err == nil && hostfile.Within(resolved, sv.Project.Root) {
			relative, _ := filepath.Rel(sv.Project.Root, resolved)
			hidden[relative] = true
		}
	}
	return hidden
}

// noteChange passes over a time in the future, which comes from another clock.
func (s *scanner) noteChange(ctime int64) {
	at := settlesAt(ctime)
	for old := s.settled.Load(); at > old && ctime <= time.Now().UnixNano(); old = s.settled.Load() {
		s.settled.CompareAndSwap(old, at)
	}
}
