//go:build linux

package execgate

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

const (
	// mostBytes is more than Linux takes in the arguments of one exec.
	mostBytes = 8 << 20
	pageSize  = 4096
)

// memory reads another process's, a page at a time. It keeps its buffers from
// one process to the next.
type memory struct {
	pid     int
	pages   map[uint64][]byte
	buffers [4][pageSize]byte
}

func (m *memory) reset(pid int) {
	m.pid = pid
	clear(m.pages)
}

// from returns the bytes between address and the end of its page.
func (m *memory) from(address uint64) ([]byte, error) {
	start := address &^ (pageSize - 1)
	if m.pages[start] == nil {
		var page []byte
		switch n := len(m.pages); {
		case n < len(m.buffers):
			page = m.buffers[n][:]
		case n < mostBytes/pageSize:
			page = make([]byte, pageSize)
		default:
			return nil, syscall.E2BIG
		}
		if err := m.load(page, start); err != nil {
			return nil, err
		}
		m.pages[start] = page
	}
	return m.pages[start][address-start:], nil
}

func (m *memory) load(page []byte, start uint64) error {
	local, remote := []unix.Iovec{{Base: &page[0], Len: pageSize}}, []unix.RemoteIovec{{Base: uintptr(start), Len: pageSize}}
	_, err := unix.ProcessVMReadv(m.pid, local, remote, 0)
	if !errors.Is(err, unix.EPERM) && !errors.Is(err, unix.ENOSYS) {
		return err
	}
	// Some seccomp profiles refuse that call, and leave this slower way.
	f, err := os.Open(fmt.Sprintf("/proc/%d/mem", m.pid))
	if err != nil {
		return err
	}
	defer f.Close()
	_, err = f.ReadAt(page, int64(start))
	return err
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
