package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// A process is read through /proc.
type process int

func (r *rig) supervisor() (process, error) {
	status, err := r.client.Status(r.ctx)
	return process(status.PID), err
}

// resident returns the bytes that it has in memory, shared pages included.
func (p process) resident() (int64, error) { return p.status("VmRSS") }

// peak returns the most that has been resident.
func (p process) peak() (int64, error) { return p.status("VmHWM") }

func (p process) status(field string) (int64, error) {
	name := fmt.Sprintf("/proc/%d/status", p)
	text, err := os.ReadFile(name)
	if err != nil {
		return 0, err
	}
	var kibibytes int64
	if _, err := fmt.Sscan(valueOf(string(text), field), &kibibytes); err != nil {
		return 0, fmt.Errorf("%s has no %s", name, field)
	}
	return kibibytes << 10, nil
}

// valueOf returns what follows the colon on the first line that names field.
func valueOf(text, field string) string {
	for line := range strings.Lines(text) {
		if name, value, _ := strings.Cut(line, ":"); strings.TrimSpace(name) == field {
			return strings.TrimSpace(value)
		}
	}
	return ""
}

// cpu returns the time that its threads have run, which is finer than a clock tick.
func (p process) cpu() (total time.Duration, err error) {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", p)) // the pattern is sound
	if len(threads) == 0 {
		return 0, fmt.Errorf("process %d has ended, or the kernel keeps no schedstat", p)
	}
	for _, thread := range threads {
		text, _ := os.ReadFile(thread) // it may just have ended
		ran, _, _ := strings.Cut(string(text), " ")
		nanoseconds, _ := strconv.ParseInt(ran, 10, 64)
		total += time.Duration(nanoseconds)
	}
	return total, nil
}

// load returns the share of one core that each process takes while it is left alone.
func (r *rig) load(processes ...process) ([]float64, error) {
	time.Sleep(time.Second)
	spell := time.Duration(r.rounds(10)) * time.Second
	shares := make([]float64, len(processes))
	add := func(sign float64) error {
		for i, p := range processes {
			ran, err := p.cpu()
			if err != nil {
				return err
			}
			shares[i] += sign * float64(ran) / float64(spell)
		}
		return nil
	}
	if err := add(-1); err != nil {
		return nil, err
	}
	select {
	case <-r.ctx.Done():
		return nil, r.ctx.Err()
	case <-time.After(spell):
		return shares, add(+1)
	}
}
