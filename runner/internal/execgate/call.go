package execgate

import (
	"bytes"
	"encoding/binary"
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

// mostBytes is more than Linux takes in the arguments of one exec.
const mostBytes = 8 << 20

func read(n notification) (exec store.Exec, err error) {
	proc := "/proc/" + strconv.Itoa(int(n.pid))
	fd, err := unix.Open(proc+"/mem", unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return exec, err
	}
	defer unix.Close(fd)
	m := memory{fd: fd, left: mostBytes}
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
	if target, err := os.Readlink(name); err == nil && strings.HasPrefix(name, "/proc/") {
		return target, nil
	}
	// Cleaning a ".." away could make a file elsewhere pass for an installed one.
	if dir, file := filepath.Split(name); strings.Contains(dir, "/../") {
		resolved, err := filepath.EvalSymlinks(dir)
		return filepath.Join(resolved, file), err
	}
	return filepath.Clean(name), nil
}

// memory reads another process's, a page at a time.
type memory struct {
	fd    int
	left  int
	pages map[uint64][]byte
}

// from returns the bytes between address and the end of its page.
func (m *memory) from(address uint64) ([]byte, error) {
	const size = 4096
	start := address &^ (size - 1)
	if m.pages[start] == nil {
		if m.left -= size; m.left < 0 {
			return nil, syscall.E2BIG
		}
		page := make([]byte, size)
		if n, err := unix.Pread(m.fd, page, int64(start)); err != nil || n != size {
			return nil, syscall.EFAULT
		}
		if m.pages == nil {
			m.pages = map[uint64][]byte{}
		}
		m.pages[start] = page
	}
	return m.pages[start][address-start:], nil
}

func (m *memory) text(address uint64) (string, error) {
	var text []byte
	for {
		rest, err := m.from(address + uint64(len(text)))
		if err != nil {
			return "", err
		}
		part, _, ended := bytes.Cut(rest, []byte{0})
		if text = append(text, part...); ended {
			return string(text), nil
		}
	}
}

// texts reads an array of pointers to text, which ends with a nil one.
func (m *memory) texts(address uint64, pointerSize int) (texts []string, err error) {
	for total := 0; address != 0; address += uint64(pointerSize) {
		var pointer [8]byte
		for got := 0; got < pointerSize; {
			rest, err := m.from(address + uint64(got))
			if err != nil {
				return nil, err
			}
			got += copy(pointer[got:pointerSize], rest)
		}
		if pointer == [8]byte{} {
			break
		}
		text, err := m.text(binary.LittleEndian.Uint64(pointer[:]))
		if total += len(text) + pointerSize; err != nil {
			return nil, err
		} else if total > mostBytes {
			return nil, syscall.E2BIG
		}
		texts = append(texts, text)
	}
	return texts, nil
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
