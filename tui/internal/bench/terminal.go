package main

import (
	"bufio"
	"bytes"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/creack/pty"
)

// A terminal is a pseudo-terminal of 200×50 that answers no query, with the console on it.
type terminal struct {
	process
	pty    *os.File
	frames chan frame
}

// A frame is the rows that changed, and the time at which the last byte came.
type frame struct {
	rows string
	at   time.Time
}

func terminalSize() *pty.Winsize { return &pty.Winsize{Cols: 200, Rows: 50} }

func (r *rig) console() (*terminal, error) {
	cmd := r.command("", r.program, "tui")
	master, err := pty.StartWithSize(cmd, terminalSize())
	if err != nil {
		return nil, err
	}
	t := &terminal{process(cmd.Process.Pid), master, make(chan frame, 1024)}
	go t.read()
	r.onClose(func() error {
		_ = cmd.Process.Kill() // it may have ended already
		for range t.frames {
			continue // the reader ends with the console
		}
		_ = cmd.Wait()
		return master.Close()
	})
	return t, nil
}

// read cuts the output where the console ends a synchronised update.
func (t *terminal) read() {
	defer close(t.frames)
	end := []byte(ansi.ResetModeSynchronizedOutput)
	output := bufio.NewScanner(t.pty)
	output.Buffer(make([]byte, mebibyte), 16*mebibyte)
	output.Split(func(data []byte, _ bool) (int, []byte, error) {
		if i := bytes.Index(data, end); i >= 0 {
			return i + len(end), data[:i], nil
		}
		return 0, nil, nil
	})
	for output.Scan() {
		t.frames <- frame{at: time.Now(), rows: output.Text()}
	}
}

// shows waits for a frame with text in it. Every frame has the empty text.
func (t *terminal) shows(text string) (time.Time, error) {
	deadline := time.After(30 * time.Second)
	for {
		select {
		case f, open := <-t.frames:
			if !open {
				return time.Time{}, fmt.Errorf("the console ended before a frame with %q", text)
			} else if text == "" || strings.Contains(ansi.Strip(f.rows), text) {
				return f.at, nil
			}
		case <-deadline:
			return time.Time{}, fmt.Errorf("the console drew no frame with %q", text)
		}
	}
}

// rest waits until no frame has come for a while, so that the next one answers
// what is done next.
func (t *terminal) rest(quiet time.Duration) {
	for open := true; open; {
		select {
		case _, open = <-t.frames:
		case <-time.After(quiet):
			return
		}
	}
}

// press returns the time from a key to the first frame with text in it.
func (t *terminal) press(key, text string) (time.Duration, error) {
	begin := time.Now()
	if _, err := t.pty.WriteString(key); err != nil {
		return 0, err
	}
	at, err := t.shows(text)
	return at.Sub(begin), err
}
