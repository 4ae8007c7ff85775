// Package tenure is a supervisor's hold on its home: the lock that makes it the
// only one, and the socket by which clients find it.
package tenure

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"agentgate/runner"
	"agentgate/runner/internal/socket"
)

// ErrAnother means that the home has its supervisor.
var ErrAnother = errors.New("another supervisor is listening")

// Take makes this process the supervisor of home. One that holds the lock
// and does not listen is starting or leaving, and is waited for.
func Take(home string) (*os.File, error) {
	const patience, pause = 2 * time.Minute, 5 * time.Millisecond
	lock, err := os.OpenFile(filepath.Join(home, "supervisor.lock"), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	for began := time.Now(); time.Since(began) < patience; time.Sleep(pause) {
		err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if err == nil {
			return lock, nil
		} else if !errors.Is(err, syscall.EWOULDBLOCK) {
			lock.Close()
			return nil, runner.Failed.Errorf("cannot lock %s: %v", lock.Name(), err).WithHint("set AGENTGATE_HOME to a folder on a local disk")
		}
		if conn, err := socket.Dial(home); err == nil {
			conn.Close()
			lock.Close()
			return nil, ErrAnother
		}
	}
	lock.Close()
	return nil, runner.Failed.Errorf("another supervisor holds %s and does not answer", lock.Name()).
		WithHint("end that process, and try again")
}
