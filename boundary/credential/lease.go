package credential

import (
	"context"
	"net/http"
	"sync"
	"time"
)

// A vaultLease is cut down to a short grace as soon as it is issued, and renewed
// by that much while it is needed. So Vault ends it by itself if this process
// dies, and no token has to be stored for that.
type vaultLease struct {
	server *vaultServer
	id     string
	stop   context.CancelFunc
	keeper sync.WaitGroup

	mu      sync.Mutex
	expires time.Time
}

func keepLease(ctx context.Context, server *vaultServer, issued vaultReply, grace time.Duration) *vaultLease {
	l := &vaultLease{server: server, id: issued.LeaseID, expires: after(issued.Seconds), stop: func() {}}
	if !issued.Renewable {
		return l
	}
	_ = l.renew(ctx, grace) // the next try may work, and the record shows the longer life
	ctx, l.stop = context.WithCancel(context.WithoutCancel(ctx))
	l.keeper.Go(func() {
		for tick := time.Tick(grace / 3); ; {
			select {
			case <-ctx.Done():
				return
			case <-tick:
			}
			try, cancel := context.WithTimeout(ctx, grace/3)
			_ = l.renew(try, grace) // a lease that lapses is replaced at its next use
			cancel()
		}
	})
	return l
}

// after goes by the wall clock, which does not stop while the machine sleeps.
func after(seconds int) time.Time {
	return time.Now().Add(time.Duration(seconds) * time.Second).UTC().Round(0)
}

func (l *vaultLease) renew(ctx context.Context, by time.Duration) error {
	reply, err := l.server.call(ctx, http.MethodPut, "sys/leases/renew", &leaseOrder{ID: l.id, Seconds: int(by / time.Second)})
	if err == nil {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.expires = after(reply.Seconds)
	}
	return err
}

func (l *vaultLease) lease() Lease {
	l.mu.Lock()
	defer l.mu.Unlock()
	return Lease{ID: l.id, Issuer: l.server.address, Expires: l.expires}
}

func (l *vaultLease) good() bool { return time.Until(l.lease().Expires) > time.Second }

func (l *vaultLease) end(ctx context.Context) (revoked bool, err error) {
	l.stop()
	l.keeper.Wait()
	if _, err = l.server.call(ctx, http.MethodPut, "sys/leases/revoke", &leaseOrder{ID: l.id, Sync: true}); err == nil {
		return true, nil
	}
	// Vault's default policy lets a token renew its leases, and not revoke them.
	if l.renew(ctx, time.Second) == nil {
		return false, nil
	}
	return false, err
}

// Adopt revokes a lease that an earlier broker left behind, if one of the specs
// uses the same Vault. It reports whether the lease is now gone.
func (b *Broker) Adopt(ctx context.Context, lease Lease, specs []Spec) bool {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for _, spec := range specs {
		if source, ok := spec.From.(Vault); ok && lease.Issuer != "" && source.address(b.operator) == lease.Issuer {
			server, err := source.connect(ctx, b.operator)
			if err != nil {
				return false
			}
			revoked, _ := (&vaultLease{server: server, id: lease.ID, stop: func() {}}).end(ctx) // it expires in any case
			return revoked
		}
	}
	return false
}
