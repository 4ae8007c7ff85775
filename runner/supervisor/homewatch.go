package supervisor

import (
	"log"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"agentgate/runner/internal/socket"
)

// watchHome looks after the two files by which clients find the supervisor,
// until the returned function is called.
//
// If the lock is deleted, as with the whole home, another supervisor can start
// and its files have the same names as this one's. So this one exits at once and
// touches nothing; its sandboxes end with it. If only the socket is, lost is called.
func watchHome(lock *os.File, lost func()) (stop func()) {
	home := filepath.Dir(lock.Name())
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		report(err)
		return func() {}
	}
	events := os.NewFile(uintptr(fd), "inotify")
	_, err = unix.InotifyAddWatch(fd, home, unix.IN_DELETE|unix.IN_MOVED_FROM|unix.IN_MOVE_SELF)
	report(err)
	done := make(chan struct{})
	go func() {
		defer close(done)
		for buffer := make([]byte, 4096); ; {
			if _, err := events.Read(buffer); err != nil {
				return
			}
			held, _ := lock.Stat()
			if named, _ := os.Stat(lock.Name()); !os.SameFile(held, named) {
				log.Fatalf("%s is gone", lock.Name())
			}
			if !socket.Exists(home) {
				lost()
			}
		}
	}()
	return func() {
		events.Close()
		<-done
	}
}
