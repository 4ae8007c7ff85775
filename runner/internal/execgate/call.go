//go:build linux

package execgate

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"agentgate/store"
)

// A Call is a process that waits to execute a program.
type Call struct {
	PID int
	store.Exec
	// Err is a [Missing] if there is no such program, or else says why the call
	// cannot be read.
	Err error

	listener listener
	id       uint64
}

// Missing is the error with which the kernel would refuse a path. A search of
// PATH makes many such calls.
type Missing syscall.Errno

func (m Missing) Error() string { return syscall.Errno(m).Error() }

func read(n notification, m *memory) (exec store.Exec, err error) {
	proc := "/proc/" + strconv.Itoa(int(n.pid))
	m.reset(int(n.pid))
	e, operands := entryOf(n), n.operand[:]
	dir, err := os.Readlink(proc + "/cwd")
	base := dir
	if e.at {
		if at := int32(operands[0]); at != unix.AT_FDCWD {
			base, _ = os.Readlink(fmt.Sprintf("%s/fd/%d", proc, at)) // an absolute path needs none
		}
		operands = operands[1:]
	}
	name, nameErr := m.text(operands[0])
	if err = errors.Join(err, nameErr); err != nil {
		return exec, err
	}
	program, err := locate(name, base, proc)
	if err != nil {
		return exec, err
	}
	args, err := m.texts(operands[1], e.pointerSize)
	if len(args) == 0 {
		args = []string{""}
	}
	return store.Exec{Program: store.Text(program), Args: args, Dir: store.Text(dir)}, err
}

// locate returns the absolute path of the file that a process means by name.
func locate(name, base, proc string) (string, error) {
	if name == "" {
		return base, nil // the descriptor is the program
	}
	if !filepath.IsAbs(name) {
		name = base + "/" + name
	}
	for _, own := range [][2]string{{"/proc/self/", "/"}, {"/proc/thread-self/", "/"}, {"/dev/fd/", "/fd/"}} {
		if rest, ok := strings.CutPrefix(name, own[0]); ok {
			name = proc + own[1] + rest
		}
	}
	_, err := os.Stat(name)
	if errno, _ := errors.AsType[syscall.Errno](err); errors.Is(err, fs.ErrNotExist) || errno == syscall.ENOTDIR {
		return "", Missing(errno)
	}
	if strings.HasPrefix(name, "/proc/") {
		if target, err := os.Readlink(name); err == nil {
			return target, nil
		}
	}
	// Cleaning a ".." away could make a file elsewhere pass for an installed one.
	if dir, file := filepath.Split(name); strings.Contains(dir, "/../") {
		resolved, err := filepath.EvalSymlinks(dir)
		return filepath.Join(resolved, file), err
	}
	return filepath.Clean(name), nil
}

// Lineage names the process and then its ancestors, each in a way that no later
// process repeats.
func (c *Call) Lineage() (names []string) {
	const parentField, startField, deepest = 1, 19, 64
	for pid := strconv.Itoa(c.PID); len(names) < deepest && pid != "1" && pid != "0"; {
		fields := status(pid)
		if len(fields) <= startField {
			break
		}
		names, pid = append(names, pid+"@"+fields[startField]), fields[parentField]
	}
	return names
}

// Caller returns the file that the process is running now, and the arguments that follow its name.
func (c *Call) Caller() (program string, args []string) {
	proc := "/proc/" + strconv.Itoa(c.PID)
	program, _ = os.Readlink(proc + "/exe") // one that has ended is nobody
	line, _ := os.ReadFile(proc + "/cmdline")
	return program, strings.Split(strings.TrimSuffix(string(line), "\x00"), "\x00")[1:]
}

// Gone reports whether the process has ended.
func (c *Call) Gone() bool {
	fields := status(strconv.Itoa(c.PID))
	return len(fields) == 0 || fields[0] == "Z"
}

// status returns the fields of a process's stat file that follow its name.
func status(pid string) []string {
	stat, _ := os.ReadFile("/proc/" + pid + "/stat") // one that has ended has none
	return strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
}

// Print writes to the process's standard error, and reports whether it could. A
// socket cannot be opened, and in a file the process would write over the text.
func (c *Call) Print(text []byte) bool {
	name := fmt.Sprintf("/proc/%d/fd/2", c.PID)
	if info, err := os.Stat(name); err != nil || info.Mode().IsRegular() {
		return false
	}
	fd, err := unix.Open(name, unix.O_WRONLY|unix.O_NONBLOCK|unix.O_NOCTTY|unix.O_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer unix.Close(fd)
	_, err = unix.Write(fd, text)
	return err == nil
}
