package harness

import (
	"bytes"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

// unescape reads the escapes of a Go string, such as \n and \xe9.
func (s *script) unescape(text string) []byte {
	plain, err := strconv.Unquote(`"` + strings.ReplaceAll(text, `"`, `\"`) + `"`)
	s.Check(err)
	return []byte(plain)
}

func (s *script) path(name string) string { return s.MkAbs(string(s.unescape(name))) }

func (s *script) put(args []string) {
	name := s.path(args[0])
	s.Check(os.MkdirAll(filepath.Dir(name), 0o755))
	s.Check(os.WriteFile(name, s.unescape(args[1]), 0o644))
}

func (s *script) holds(args []string) {
	name := args[0]
	if name != "stdout" && name != "stderr" {
		name = s.path(name)
	}
	if got, want := []byte(s.ReadFile(name)), s.unescape(args[1]); !bytes.Equal(got, want) {
		s.Fatalf("%s holds %q, want %q", args[0], got, want)
	}
}

func (s *script) mode(args []string) {
	var stat syscall.Stat_t
	s.Check(syscall.Lstat(s.path(args[0]), &stat))
	if got := strconv.FormatUint(uint64(stat.Mode&0o7777), 8); got != args[1] {
		s.Fatalf("%s has mode %s, want %s", args[0], got, args[1])
	}
}

// repo makes the current folder a git repository, with all its files in one commit.
func (s *script) repo([]string) {
	s.exits([]string{"0", "sh", "-c", "git init -q && git add . && git commit -q --allow-empty -m Begin"})
}
