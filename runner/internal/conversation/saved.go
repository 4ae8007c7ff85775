package conversation

import (
	"bufio"
	"fmt"
	"io"
	"strings"
)

// Saved is a state as the supervisor keeps it: a line with its session, and then its archive.
type Saved struct {
	Session string
	Archive io.Reader
}

// Bytes returns what to keep. Reading it fails once the archive passes the limit.
func (s Saved) Bytes(limit int64) (io.Reader, error) {
	return io.MultiReader(strings.NewReader(s.Session+"\n"), &bounded{s.Archive, limit}), checkSession(s.Session)
}

// ReadSaved begins to read what [Saved.Bytes] gave.
func ReadSaved(r io.Reader) (Saved, error) {
	rest := bufio.NewReader(r)
	line, err := rest.ReadSlice('\n')
	if err != nil {
		return Saved{}, err
	}
	s := Saved{strings.TrimSuffix(string(line), "\n"), rest}
	return s, checkSession(s.Session)
}

// checkSession refuses a name that could pass for a flag or a path among the agent's arguments.
func checkSession(name string) error {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	if name == "" || len(name) > 255 || !strings.Contains(letters, name[:1]) || strings.Trim(name, letters+"._-") != "" {
		return fmt.Errorf("%.100q cannot name a session", name)
	}
	return nil
}

type bounded struct {
	io.Reader
	room int64
}

func (b *bounded) Read(p []byte) (int, error) {
	n, err := b.Reader.Read(p)
	if b.room -= int64(n); b.room < 0 {
		return 0, ErrTooLarge
	}
	return n, err
}
