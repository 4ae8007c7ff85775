package harness

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// Each script has a tmux server of its own, and each terminal is a session there.
func (s *script) tmuxWords(args ...string) []string {
	return append([]string{"tmux", "-u", "-f", os.DevNull, "-S", filepath.Join(s.work, ".tmux")}, args...)
}

func (s *script) quietTmux(args ...string) ([]byte, error) {
	words := s.asOperator(s.tmuxWords(args...)...)
	out, err := exec.Command(words[0], words[1:]...).CombinedOutput()
	if err != nil {
		err = fmt.Errorf("tmux %s: %w: %s", args[0], err, out)
	}
	return out, err
}

func (s *script) mustTmux(args ...string) {
	_, err := s.quietTmux(args...)
	s.Check(err)
}

func (s *script) tmux(args []string) { s.exits(append([]string{"0"}, s.tmuxWords(args...)...)) }

// terminal opens a terminal with a shell in it, whose prompt is "$ ".
func (s *script) terminal(args []string) {
	columns, rows, _ := strings.Cut(args[1], "x")
	cmd := s.command(context.Background(), s.tmuxWords(
		"new-session", "-d", "-s", args[0], "-x", columns, "-y", rows, "-c", s.MkAbs("."),
		"env", "PS1=$ ", "PATH="+s.Getenv("PATH"), "sh", "-i")...)
	if out, err := cmd.CombinedOutput(); err != nil {
		s.Fatalf("tmux: %v: %s", err, out)
	}
	s.undo = append(s.undo, func() error {
		_, _ = s.quietTmux("kill-session", "-t", args[0]) // the script may have closed it
		return nil
	})
	s.screen([]string{args[0], `^\$`})
}

func (s *script) typeLine(args []string) {
	s.mustTmux("send-keys", "-t", args[0], "-l", "--", strings.Join(args[1:], " "))
	s.mustTmux("send-keys", "-t", args[0], "Enter")
}

func (s *script) press(args []string) {
	s.mustTmux(append([]string{"send-keys", "-t", args[0], "--"}, args[1:]...)...)
}

// decide presses a key at a person's pace. The console ignores one that follows
// the same key, or the first sight of a proposal, by less than 720 ms, and shows
// nothing when that time is up. A diff that is still being read has not been seen.
func (s *script) decide(args []string) {
	await(func() bool {
		shown, _ := s.quietTmux("capture-pane", "-p", "-t", args[0]) // press reports a fault
		return !bytes.Contains(shown, []byte("reading…"))
	})
	time.Sleep(750 * time.Millisecond)
	s.press(args)
}

func (s *script) screen(args []string) {
	s.awaitMatch(args[1], func() ([]byte, error) { return s.quietTmux("capture-pane", "-p", "-t", args[0]) })
}

func (s *script) resize(args []string) {
	columns, rows, _ := strings.Cut(args[1], "x")
	s.mustTmux("resize-window", "-t", args[0], "-x", columns, "-y", rows)
}
