package tenure

import (
	"errors"
	"log"
	"net"
	"sync"
	"time"

	"agentgate/runner/internal/socket"
)

// A Door is the socket that clients come in by.
type Door struct {
	home  string
	serve func(*net.UnixListener)

	mu       sync.Mutex
	listener *net.UnixListener
	serving  sync.WaitGroup
}

// Open makes the socket of a home, and runs serve on it. Only the holder of the lock may.
func Open(home string, serve func(*net.UnixListener)) (*Door, error) {
	d := &Door{home: home, serve: serve}
	return d, d.open()
}

func (d *Door) open() error {
	listener, err := socket.Listen(d.home)
	if err == nil {
		d.listener = listener
		d.serving.Go(func() { d.serve(listener) })
	}
	return err
}

// Reopen replaces a socket that was deleted. It waits first, so as to put no new
// file into a home that is being deleted whole.
func (d *Door) Reopen() {
	time.AfterFunc(time.Second, func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		if d.listener != nil && !socket.Exists(d.home) {
			d.listener.Close()
			if err := d.open(); err != nil {
				log.Print(err)
			}
		}
	})
}

// Close removes the socket, and waits for serve to return.
func (d *Door) Close() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	err := errors.Join(socket.Remove(d.home), d.listener.Close())
	d.listener = nil
	d.serving.Wait()
	return err
}
