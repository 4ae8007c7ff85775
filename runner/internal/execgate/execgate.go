//go:build linux

// Package execgate stops each execve of a process tree until it is answered,
// by seccomp user notification.
//
// The kernel reads a call's arguments again after the answer, and another
// thread can change them in between. So this gate guides and records; it is the
// sandbox that contains.
package execgate

import (
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Watch calls spawn, which is to start one process, and then handle with each
// exec of that process and its descendants after the first. Calls of handle take
// turns. If Watch fails, it has not called spawn.
//
// A thread can have only one listener, so this one serves renames too: unless
// beforeMove is nil, it is called with each folder that is about to be renamed.
func Watch(spawn func(), handle func(*Call), beforeMove func(folder string)) error {
	// The spawning thread keeps its processor until the first exec is answered,
	// so a collection, which waits for every processor, would wait for ever.
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	// One that has just finished marking still has to visit each. This waits for that.
	runtime.ReadMemStats(new(runtime.MemStats))
	result := make(chan error)
	go func() {
		// The filter is this thread's alone, and it never runs anything else.
		runtime.LockOSThread()
		fd, err := install(beforeMove != nil)
		if err != nil {
			result <- fmt.Errorf("seccomp user notification: %w", err)
			return
		}
		go listener(fd).serve(handle, beforeMove)
		spawn()
		result <- nil
		select {} // the thread is the process's parent, whose death it may be watching for
	}()
	return <-result
}

// A listener is the descriptor that a filter's notifications come on.
type listener uintptr

// notification and response are the kernel's seccomp_notif and seccomp_notif_resp.
type notification struct {
	id      uint64
	pid, _  uint32
	number  uint32
	arch    uint32
	_       uint64
	operand [6]uint64
}

type response struct {
	id    uint64
	_     int64
	errno int32
	flags uint32
}

func (l listener) serve(handle func(*Call), beforeMove func(string)) {
	// Since Linux 6.6 the two sides can hand one CPU back and forth.
	_, _, _ = unix.Syscall(unix.SYS_IOCTL, uintptr(l), unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP)
	m := &memory{pages: map[uint64][]byte{}}
	for first := true; ; {
		var n notification
		err := l.ioctl(unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&n))
		call := &Call{PID: int(n.pid), listener: l, id: n.id}
		switch {
		case errors.Is(err, unix.EINTR) || errors.Is(err, unix.ENOENT): // the caller was interrupted
		case err != nil:
			unix.Close(int(l)) // every later exec fails
			return
		case passRename(call, n, m, beforeMove):
		case first:
			first = !call.Allow()
		default:
			call.Exec, call.Err = read(n, m)
			handle(call)
		}
	}
}

func (l listener) ioctl(request uintptr, argument unsafe.Pointer) error {
	if _, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(l), request, uintptr(argument)); errno != 0 {
		return errno
	}
	return nil
}

// Allow lets the exec go ahead, and reports whether the process still waited.
func (c *Call) Allow() bool {
	return c.answer(response{id: c.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE})
}

// Refuse fails the exec, and reports whether the process still waited.
func (c *Call) Refuse(errno syscall.Errno) bool {
	return c.answer(response{id: c.id, errno: -int32(errno)})
}

func (c *Call) answer(r response) bool {
	for {
		if err := c.listener.ioctl(unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&r)); !errors.Is(err, unix.EINTR) {
			return err == nil
		}
	}
}

// Waiting reports whether the process still waits for this answer. A signal or
// a pause ends the wait, and the process then makes the same call anew.
func (c *Call) Waiting() bool {
	return !errors.Is(c.listener.ioctl(unix.SECCOMP_IOCTL_NOTIF_ID_VALID, unsafe.Pointer(&c.id)), unix.ENOENT)
}
