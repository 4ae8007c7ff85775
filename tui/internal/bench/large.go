package main

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"
)

// measureLargeFile adds up the peak memory of all three roles while a file of
// 1 GiB is staged, proposed and applied.
func measureLargeFile(r *rig) ([]figure, error) {
	const gibibyte = 1 << 30
	if err := r.project("project", 1); err != nil {
		return nil, err
	}
	var client, guest int64
	for _, args := range [][]string{
		{"run", "--", "sh", "-c", fmt.Sprintf("head -c %d /dev/urandom >large", gibibyte)},
		{"approve", "p1"},
	} {
		if err := r.watchPeaks(args, &client, &guest); err != nil {
			return nil, err
		}
	}
	if info, err := os.Stat(r.path("project/large")); err != nil || info.Size() != gibibyte {
		return nil, errors.Join(errors.New("the file was not applied whole"), err)
	} else if guest == 0 {
		return nil, errors.New("the guest is not among this machine's processes")
	}
	supervisor, err := r.supervisor()
	if err != nil {
		return nil, err
	}
	peak, err := supervisor.peak()
	f := memory("A 1 GiB file staged and applied: peak memory", peak+guest+client, 200*mebibyte)
	f.baseline = fmt.Sprintf("(supervisor %d, guest %d, client %d)", peak/mebibyte, guest/mebibyte, client/mebibyte)
	return []figure{f}, err
}

// watchPeaks runs agentgate, and raises the two peaks to what it sees. It looks
// often, because the kernel forgets a peak when its process ends.
func (r *rig) watchPeaks(args []string, client, guest *int64) error {
	var said strings.Builder
	cmd := r.command("project", r.program, args...)
	cmd.Stderr = &said
	if err := cmd.Start(); err != nil {
		return err
	}
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	raise := func(most *int64, p process) {
		peak, _ := p.peak() // it may have ended
		*most = max(*most, peak)
	}
	for {
		select {
		case err := <-ended:
			if err != nil {
				return fmt.Errorf("agentgate %s: %w: %s", args[0], err, &said)
			}
			return nil
		case <-time.After(20 * time.Millisecond):
			raise(client, process(cmd.Process.Pid))
			for _, p := range guestsOf(r.path("project")) {
				raise(guest, p)
			}
		}
	}
}

// guestsOf knows a project's guests by their last argument.
func guestsOf(project string) (guests []process) {
	entries, _ := os.ReadDir("/proc") // without it none is found
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			args, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid)) // it may have ended
			if strings.HasSuffix(string(args), "\x00__guest\x00"+project+"\x00") {
				guests = append(guests, process(pid))
			}
		}
	}
	return guests
}
