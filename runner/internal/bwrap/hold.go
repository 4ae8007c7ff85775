//go:build linux

package bwrap

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"agentgate/runner/internal/sandbox"
)

// Freeze pauses or thaws every process but the guest.
func (b *box) Freeze(_ context.Context, frozen bool) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if thaw := b.thaw; thaw != nil && !frozen {
		b.thaw = nil
		return thaw()
	} else if thaw != nil || !frozen {
		return nil
	}
	var said sandbox.LastWords
	cmd := self(HelperRole, strconv.Itoa(b.guest.Pid))
	cmd.Stderr = &said
	stdin, inErr := cmd.StdinPipe()
	stdout, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		return err
	}
	thaw := func() error {
		stdin.Close()
		return cmd.Wait()
	}
	if _, err := bufio.NewReader(stdout).ReadString('\n'); err != nil {
		err = cmp.Or(thaw(), err)
		return errors.New(cmp.Or(said.String(), err.Error()))
	}
	b.thaw = thaw
	return nil
}

// hold stops a guest's descendants, prints a line, and lets them go when its input ends.
//
// It stops them as a debugger does, which needs no cgroup. Unlike SIGSTOP that
// is hidden from a shell's job control, and no timer's SIGCONT undoes it. The
// kernel lets go of them when this process ends.
func hold(guest int) error {
	if _, err := os.Stat(fmt.Sprintf("/proc/%d/task/%[1]d/children", guest)); err != nil {
		return fmt.Errorf("this kernel does not list a process's children: %w", err)
	}
	h := holder{guest: guest, seized: map[thread]bool{}}
	defer h.release()
	if err := h.settle(); err != nil {
		return err
	}
	fmt.Println("held")
	over := make(chan struct{})
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin) // an error is an end too
		close(over)
	}()
	// A sandbox that is killed cannot end while its processes are traced.
	for isGuest(guest) {
		select {
		case <-over:
			return nil
		case <-time.After(200 * time.Millisecond):
		}
	}
	return nil
}

type holder struct {
	guest  int
	seized map[thread]bool
	// signalled are the processes that could not be traced, as under a task's own debugger.
	signalled []int
}

// settle goes round until two passes find the same threads, and none is running.
func (h *holder) settle() error {
	const longest = 20 * time.Second
	var last map[thread]bool
	for deadline := time.Now().Add(longest); time.Now().Before(deadline); {
		seen, still := map[thread]bool{}, true
		walk(h.guest, func(t thread) {
			if t.pid != h.guest {
				seen[t], still = true, h.stop(t) && still
			}
		})
		if still && last != nil && maps.Equal(seen, last) {
			return nil
		}
		if last = seen; !still {
			last = nil
			time.Sleep(time.Millisecond)
		}
	}
	return fmt.Errorf("its processes did not all stop within %v", longest)
}

// stop tells a thread to stop, and reports whether it had already.
func (h *holder) stop(t thread) bool {
	state := t.state()
	switch {
	case state == 'Z' || state == 'X':
		return true
	case h.seized[t] || slices.Contains(h.signalled, t.pid):
		return state == 't' || state == 'T' || state == 'D' && t.lendsMemory()
	case unix.PtraceSeize(t.tid) == nil:
		h.seized[t] = unix.PtraceInterrupt(t.tid) == nil
	case state == 't' || state == 'T':
		return true
	case t.state() != 'Z' && unix.Tgkill(t.pid, t.tid, unix.SIGSTOP) == nil:
		h.signalled = append(h.signalled, t.pid)
	}
	return false
}

// release wakes children before their parents, which so never see them stopped.
func (h *holder) release() {
	for _, pid := range slices.Backward(h.signalled) {
		_ = unix.Kill(pid, unix.SIGCONT) // it may have been killed
	}
}

// lendsMemory reports whether a thread waits for the child of a vfork. It cannot
// stop before that child runs again, and can do nothing else.
func (t thread) lendsMemory() bool {
	const vfork = 58 // only amd64 has it, and arm64's call of that number never waits
	call, _, _ := strings.Cut(string(t.read("syscall")), " ")
	return call == strconv.Itoa(unix.SYS_CLONE) || call == strconv.Itoa(vfork)
}
