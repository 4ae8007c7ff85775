package tenure

import (
	"os"
	"sync"

	"golang.org/x/sys/unix"
)

// watchFolder calls changed when a name leaves a folder, or the folder moves.
func watchFolder(dir string, changed func()) (stop func(), err error) {
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		return nil, err
	}
	events := os.NewFile(uintptr(fd), "inotify")
	if _, err := unix.InotifyAddWatch(fd, dir, unix.IN_DELETE|unix.IN_MOVED_FROM|unix.IN_MOVE_SELF); err != nil {
		events.Close()
		return nil, err
	}
	var watching sync.WaitGroup
	watching.Go(func() {
		for buffer := make([]byte, 4096); ; changed() {
			if _, err := events.Read(buffer); err != nil {
				return
			}
		}
	})
	return func() {
		events.Close()
		watching.Wait()
	}, nil
}
