package policy

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"agentgate/boundary/hostfile"
	"agentgate/boundary/textfile"
)

// The limits on what is read. No policy can raise them.
const (
	maxPolicy     = 256 << 10
	maxMarkdown   = 4 << 20
	maxNamedFiles = 32
)

// A folder is where a policy and the files that it names are read from.
type folder struct {
	path string
	// confined is set for a project, whose files may be anyone's: a link or a
	// name must not lead to the operator's other files.
	confined bool
}

var errOutside = errors.New("it leads out of the project")

func (f folder) has(name string) bool {
	_, err := os.Lstat(filepath.Join(f.path, name))
	return err == nil
}

func (f folder) text(name string) ([]byte, error) {
	data, err := f.read(name, maxPolicy)
	if err != nil {
		return nil, err
	}
	text, err := textfile.Decode(data)
	if e, ok := errors.AsType[*textfile.Error](err); ok {
		return nil, &Error{filepath.Join(f.path, name), e.Line, e.Column, e.Message, "save the file as UTF-8"}
	}
	return text, err
}

// read returns a regular file's bytes. The error is fs.ErrNotExist if nothing
// has the name, and otherwise an [*Error].
func (f folder) read(name string, limit int64) ([]byte, error) {
	full := filepath.Join(f.path, name)
	fail := func(err error, hint string) error {
		if e, ok := errors.AsType[*fs.PathError](err); ok {
			err = e.Err
		}
		return &Error{File: full, Message: "cannot be read: " + err.Error(), Hint: hint}
	}
	if _, err := os.Lstat(full); errors.Is(err, fs.ErrNotExist) || filepath.IsAbs(name) {
		return nil, fs.ErrNotExist
	}
	data, err := f.readFile(name, limit)
	switch {
	case errors.Is(err, errOutside):
		return nil, fail(err, "copy the file into the project, or name the policy with --policy")
	case errors.As(err, new(hostfile.SizeError)):
		return nil, tooLarge(full, limit)
	case err != nil:
		return nil, fail(err, "make it a file that you can read, or remove it")
	}
	return data, nil
}

func (f folder) readFile(name string, limit int64) ([]byte, error) {
	if !f.confined {
		return hostfile.Read(filepath.Join(f.path, name), limit)
	}
	// os.Root refuses every absolute link, even one that stays inside.
	top, err := filepath.EvalSymlinks(f.path)
	if err != nil {
		return nil, err
	}
	target, err := filepath.EvalSymlinks(filepath.Join(top, name))
	if err != nil {
		return nil, err
	}
	inside, err := filepath.Rel(top, target)
	if err != nil || !filepath.IsLocal(inside) {
		return nil, errOutside
	}
	root, err := os.OpenRoot(top)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return hostfile.ReadIn(root, inside, limit)
}

func tooLarge(file string, limit int64) error {
	return &Error{
		File: file, Line: 1, Column: 1, Message: "the file is larger than the limit of " + formatSize(limit),
		Hint: "this limit is fixed: shorten the file, for example by covering several rules with one pattern",
	}
}
