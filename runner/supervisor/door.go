package supervisor

import (
	"errors"
	"net"
	"sync"
	"time"

	"agentgate/runner/internal/socket"
)

// The door is the socket that clients come in by.
type door struct {
	home  string
	serve func(*net.UnixListener)

	mu       sync.Mutex
	listener *net.UnixListener
	serving  sync.WaitGroup
}

func (d *door) open() error {
	listener, err := socket.Listen(d.home)
	if err == nil {
		d.listener = listener
		d.serving.Go(func() { d.serve(listener) })
	}
	return err
}

// reopen replaces a socket that was deleted. It waits first, so as to put no new
// file into a home that is being deleted whole.
func (d *door) reopen() {
	time.AfterFunc(time.Second, func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		if d.listener != nil && !socket.Exists(d.home) {
			d.listener.Close()
			report(d.open())
		}
	})
}

func (d *door) close() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	err := errors.Join(socket.Remove(d.home), d.listener.Close())
	d.listener = nil
	d.serving.Wait()
	return err
}
