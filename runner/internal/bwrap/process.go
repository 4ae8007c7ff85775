//go:build linux

package bwrap

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"agentgate/runner/internal/wire"
)

// A thread is named by the host's numbers.
type thread struct{ pid, tid int }

func (t thread) read(file string) []byte {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%d/%s", t.pid, t.tid, file)) // one that has ended has none
	return text
}

// state returns the letter that ps shows, which is X for a thread that has gone.
func (t thread) state() byte { return append(statFields(t.read("stat")), "X")[0][0] }

// statFields returns those that follow the name, which may hold anything.
func statFields(stat []byte) []string {
	return strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
}

// walk visits every thread of a process and its descendants, each before its children.
func walk(pid int, visit func(thread)) {
	for queue := []int{pid}; len(queue) > 0; queue = queue[1:] {
		entries, _ := os.ReadDir(fmt.Sprintf("/proc/%d/task", queue[0])) // it may have ended
		for _, entry := range entries {
			t := thread{queue[0], number(entry.Name())}
			visit(t)
			for _, child := range strings.Fields(string(t.read("children"))) {
				queue = append(queue, number(child))
			}
		}
	}
}

// isGuest reports whether a process is a guest that has not begun to end.
func isGuest(pid int) bool {
	return slices.Contains(strings.Split(string(thread{pid, pid}.read("cmdline")), "\x00"), wire.GuestRole)
}

// number reads one that the kernel wrote.
func number(text string) int {
	n, _ := strconv.Atoi(text)
	return n
}
