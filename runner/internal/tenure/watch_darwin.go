package tenure

import (
	"errors"
	"sync"

	"golang.org/x/sys/unix"
)

// watchFolder calls changed when a folder's names change, or the folder moves.
func watchFolder(dir string, changed func()) (stop func(), err error) {
	folder, err := unix.Open(dir, unix.O_EVTONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	queue, err := unix.Kqueue() // no child inherits one
	if err != nil {
		unix.Close(folder)
		return nil, err
	}
	free := func() {
		unix.Close(queue)
		unix.Close(folder)
	}
	if _, err := unix.Kevent(queue, []unix.Kevent_t{
		{Ident: uint64(folder), Filter: unix.EVFILT_VNODE, Flags: unix.EV_ADD | unix.EV_CLEAR, Fflags: unix.NOTE_WRITE | unix.NOTE_DELETE | unix.NOTE_RENAME},
		{Filter: unix.EVFILT_USER, Flags: unix.EV_ADD},
	}, nil, nil); err != nil {
		free()
		return nil, err
	}
	var watching sync.WaitGroup
	watching.Go(func() {
		for events := make([]unix.Kevent_t, 1); ; {
			if _, err := unix.Kevent(queue, nil, events, nil); errors.Is(err, unix.EINTR) {
				continue
			} else if err != nil || events[0].Filter == unix.EVFILT_USER {
				return
			}
			changed()
		}
	})
	return func() {
		if _, err := unix.Kevent(queue, []unix.Kevent_t{{Filter: unix.EVFILT_USER, Fflags: unix.NOTE_TRIGGER}}, nil, nil); err == nil {
			watching.Wait()
		}
		free()
	}, nil
}
