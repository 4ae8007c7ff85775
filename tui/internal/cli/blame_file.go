package cli

import (
	"crypto/sha256"
	"errors"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"agentgate/runner"
	"agentgate/runner/diff"
	"agentgate/store"
	"agentgate/tui/internal/audit"
)

func missing(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// blameTarget reads FILE, FILE:LINE or FILE:FIRST-LAST. With no line, first is 0.
// A file whose own name ends like a line wins.
func (a *app) blameTarget(arg string) (file audit.File, first, last int, err error) {
	path, err := a.abs(arg)
	if err != nil {
		return file, 0, 0, err
	}
	name, last := arg, math.MaxInt
	if colon := strings.LastIndexByte(arg, ':'); colon > 0 && missing(path) {
		name = arg[:colon]
		if path, err = a.abs(name); err != nil {
			return file, 0, 0, err
		}
		from, to, ranged := strings.Cut(arg[colon+1:], "-")
		if !ranged {
			to = from
		}
		first, _ = strconv.Atoi(from)
		if last, _ = strconv.Atoi(to); (first < 1 || last < first) && !missing(path) {
			return file, 0, 0, runner.Invalid.Errorf("%q is not a line or a range of lines", arg[colon+1:]).WithHint("lines count from 1, as in %[1]s:40 or %[1]s:40-60", name)
		}
	}
	if file, err = readToday(path); err != nil {
		if inner, ok := errors.AsType[*fs.PathError](err); ok {
			err = inner.Err
		}
		err = runner.Failed.Errorf("cannot blame %s: %v", name, err).WithHint("name a file as it is now; `agentgate log --grep NAME` finds one that has gone")
	}
	return file, first, last, err
}

// readToday gives a file the real path of its folder, which is what a journal holds.
func readToday(path string) (audit.File, error) {
	dir, err := filepath.EvalSymlinks(filepath.Dir(path))
	if err != nil {
		return audit.File{}, err
	}
	file := audit.File{Path: filepath.Join(dir, filepath.Base(path))}
	info, err := os.Lstat(file.Path)
	switch {
	case err != nil:
		return file, err
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := os.Readlink(file.Path)
		file.Entry.Link = store.Text(target)
		return file, err
	case !info.Mode().IsRegular():
		return file, errors.New("it is not a regular file")
	}
	content, err := os.Open(file.Path)
	if err != nil {
		return file, err
	}
	defer content.Close()
	sum := sha256.New()
	text, err := io.ReadAll(io.TeeReader(io.LimitReader(content, audit.MaxText+1), sum))
	if err == nil {
		_, err = io.Copy(sum, content)
	}
	if file.Entry.Content = store.Digest(sum.Sum(nil)); len(text) <= audit.MaxText && diff.IsText(text) {
		file.Text = text
	}
	return file, err
}
