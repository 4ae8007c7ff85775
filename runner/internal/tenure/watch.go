package tenure

import (
	"log"
	"os"
	"path/filepath"

	"agentgate/runner/internal/socket"
)

// Watch looks after the two files by which clients find the supervisor,
// until the returned function is called.
//
// If the lock is deleted, as with the whole home, another supervisor can start
// and its files have the same names as this one's. So this one exits at once and
// touches nothing; its sandboxes end with it. If only the socket is, lost is called.
func Watch(lock *os.File, lost func()) (stop func()) {
	home := filepath.Dir(lock.Name())
	stop, err := watchFolder(home, func() {
		held, _ := lock.Stat()
		if named, _ := os.Stat(lock.Name()); !os.SameFile(held, named) {
			log.Fatalf("%s is gone", lock.Name())
		}
		if !socket.Exists(home) {
			lost()
		}
	})
	if err != nil {
		log.Print(err)
		return func() {}
	}
	return stop
}
