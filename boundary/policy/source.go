package policy

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"agentgate/boundary/internal/yamltree"
	"agentgate/policies"
)

// FileName is the name of a project's policy file.
const FileName = "agentgate.yaml"

// A Source is a policy's text with every file that it names, read once so
// that what was trusted is what is compiled. The zero Source is no policy.
type Source struct {
	// Name is a file's path or a preset's name.
	Name string
	// Text is YAML, in UTF-8 with line feeds.
	Text []byte
	// Line and Indent count the lines before Text in its file and the spaces
	// before each of its lines. They are zero but for a block of Markdown.
	Line, Indent int
	// Files holds the Rego and seccomp files that Text names, by those names.
	Files map[string]string
}

// IsZero reports whether s is no policy.
func (s Source) IsZero() bool { return s.Name == "" && len(s.Text) == 0 }

// Canonical returns one text of the policy and all that it names: what trust
// binds a digest of, and shows the difference in. It is nil for no policy. How
// the files were saved, and the Markdown around a block, do not change it.
func (s Source) Canonical() []byte {
	if s.IsZero() {
		return nil
	}
	text := append([]byte{}, s.Text...)
	if !bytes.HasSuffix(text, []byte("\n")) {
		text = append(text, '\n')
	}
	// A valid policy has no second document, and a file's lines are indented,
	// so neither can pass itself off as another file.
	for _, name := range slices.Sorted(maps.Keys(s.Files)) {
		text = fmt.Appendf(text, "--- file %q\n", name)
		for line := range strings.SplitSeq(strings.TrimSuffix(s.Files[name], "\n"), "\n") {
			text = fmt.Appendf(text, "  %s\n", line)
		}
	}
	return text
}

// Find reads the policy of the project at root, from agentgate.yaml or from a
// block in AGENTS.md. It returns the zero Source if there is neither, and
// reads nothing outside root. A policy that is misspelt agentgate.yml is read
// too, rather than passed over.
func Find(root string) (Source, error) {
	var found Source
	for _, name := range []string{FileName, "agentgate.yml", "AGENTS.md"} {
		s, err := folder{root, true}.source(name)
		switch {
		case errors.Is(err, fs.ErrNotExist), err == nil && s.IsZero():
		case err != nil:
			return Source{}, err
		case !found.IsZero():
			return Source{}, &Error{
				s.Name, max(s.Line, 1), 1, "this policy competes with the one in " + found.Name,
				"a project has one policy: move the rules into either, and remove the other",
			}
		default:
			found = s
		}
	}
	return found, nil
}

// Open reads a preset by its name, or a policy file: YAML, or Markdown with a
// block. Write ./strict for a file that is named like a preset.
func Open(fileOrPreset string) (Source, error) {
	if text, ok := policies.Preset(fileOrPreset); ok {
		return Source{Name: fileOrPreset, Text: []byte(text)}, nil
	}
	file, err := filepath.Abs(fileOrPreset)
	if err != nil {
		return Source{}, &Error{File: fileOrPreset, Message: err.Error(), Hint: "give the file's absolute path"}
	}
	s, err := folder{path: filepath.Dir(file)}.source(filepath.Base(file))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		hint := "for a preset, " + choices(filepath.Base(file), policies.Presets())
		return Source{}, &Error{File: fileOrPreset, Message: "there is no such policy file or preset", Hint: hint}
	case err == nil && s.IsZero():
		return Source{}, &Error{File: file, Message: "it holds no policy", Hint: "put the YAML in a fenced block that starts with ```agentgate"}
	}
	return s, err
}

// Ceiling reads boundary.yaml in the operator's settings folder. It returns
// the zero Source if there is none.
func Ceiling(settingsDir string) (Source, error) {
	dir := folder{path: settingsDir}
	if dir.has("boundary.yml") {
		return Source{}, &Error{
			File: filepath.Join(settingsDir, "boundary.yml"), Message: "the ceiling is read only from boundary.yaml",
			Hint: "rename this file, or move its rules there",
		}
	}
	s, err := dir.source("boundary.yaml")
	if errors.Is(err, fs.ErrNotExist) {
		return Source{}, nil
	}
	return s, err
}

// source reads a policy and the files that it names. The result is zero for
// Markdown without a block, and the error is fs.ErrNotExist for no such file.
func (f folder) source(name string) (Source, error) {
	s := Source{Name: filepath.Join(f.path, name)}
	var err error
	if strings.EqualFold(filepath.Ext(name), ".md") {
		s, err = f.markdown(name)
	} else {
		s.Text, err = f.text(name)
	}
	if err != nil || s.IsZero() {
		return Source{}, err
	}
	root, err := s.tree()
	if err != nil {
		return Source{}, err
	}
	named := []*yamltree.Node{root.Get("sandbox").Get("seccomp")}
	if rego := root.Get("rego"); rego != nil {
		named = append(append(named, rego), rego.Items...)
	}
	for _, n := range named {
		if n == nil || n.Kind != yamltree.Scalar || n.Text == "" {
			continue // Compile says what is wrong with it
		}
		if len(s.Files) == maxNamedFiles {
			return Source{}, s.errorAt(n.Position, fmt.Sprintf("the policy names more than %d files", maxNamedFiles), "this limit is fixed: join some of them")
		}
		text, err := f.text(n.Text)
		if errors.Is(err, fs.ErrNotExist) {
			return Source{}, s.errorAt(n.Position, fmt.Sprintf("there is no file %q", n.Text), "name it by its path from the policy's folder")
		} else if err != nil {
			return Source{}, err
		}
		if s.Files == nil {
			s.Files = map[string]string{}
		}
		s.Files[n.Text] = string(text)
	}
	return s, nil
}

func (s Source) tree() (*yamltree.Node, error) {
	if len(s.Text) > maxPolicy {
		return nil, tooLarge(s.Name, maxPolicy)
	}
	// Blank lines stand in for the Markdown before a block, so that every line
	// number is the file's own.
	root, err := yamltree.Parse(strings.Repeat("\n", max(s.Line, 0)) + string(s.Text))
	if e, ok := errors.AsType[*yamltree.Error](err); ok {
		return nil, s.errorAt(e.Position, e.Message, e.Hint)
	}
	return root, err
}

func (s Source) errorAt(at yamltree.Position, message, hint string) *Error {
	return &Error{s.Name, at.Line, at.Column + s.Indent, message, hint}
}

// isPreset reports whether s came from the binary and not from a file.
func (s Source) isPreset() bool {
	_, ok := policies.Preset(s.Name)
	return ok
}
