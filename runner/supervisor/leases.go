package supervisor

import (
	"context"
	"slices"
	"sync"

	"agentgate/boundary/credential"
	"agentgate/store"
)

// orphans are leases that a crash left open. Each runs out by itself, as nothing
// renews it. To revoke one sooner takes a token, which only the next run brings.
type orphans struct {
	mu     sync.Mutex
	leases []orphan
}

type orphan struct {
	task store.TaskID
	store.Credential
}

// orphanLeases records that the leases of an interrupted task are left to expire.
func (s *supervisor) orphanLeases(ctx context.Context, id store.TaskID) error {
	var open []store.Credential
	err := s.eachRecord(ctx, store.RecordQuery{Task: id, NoOutput: true, NoExecs: true}, func(r store.Record) {
		e, ok := r.Event.(store.Credential)
		if ok && e.Step == string(credential.Leased) {
			open = append(open, e)
		} else if ok && e.Lease.ID != "" {
			open = slices.DeleteFunc(open, func(l store.Credential) bool { return l.Name == e.Name && l.Lease.ID == e.Lease.ID })
		}
	})
	for _, e := range open {
		e.Step, e.Error = string(credential.Dropped), "the supervisor ended, so nothing renews it"
		if err == nil {
			err = s.journal.Append(id, store.BySupervisor, e)
		}
		if e.Lease.Issuer != "" {
			s.orphans.add(orphan{id, e})
		}
	}
	return err
}

func (o *orphans) add(lease orphan) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.leases = append(o.leases, lease)
}

// adoptLeases revokes the orphans whose issuer a new task's policy names.
func (s *supervisor) adoptLeases(b *credential.Broker, specs []credential.Spec) {
	s.orphans.mu.Lock()
	leases := s.orphans.leases
	s.orphans.leases = nil
	s.orphans.mu.Unlock()
	for _, o := range leases {
		s.activity.spawn(func() {
			if !b.Adopt(s.life, credential.Lease{ID: string(o.Lease.ID), Issuer: string(o.Lease.Issuer)}, specs) {
				s.orphans.add(o)
				return
			}
			o.Step, o.Error = string(credential.Revoked), ""
			report(s.journal.Append(o.task, store.BySupervisor, o.Credential))
		})
	}
}
