// Package settings reads console.yaml, in which the operator picks a theme,
// turns the calls for attention off and remaps keys.
package settings

import (
	"errors"
	"io/fs"
	"path/filepath"

	"agentgate/boundary/hostfile"
	"agentgate/boundary/textfile"
	"agentgate/runner"
	"agentgate/tui/internal/console/attention"
	"agentgate/tui/internal/console/keys"
)

// maxSize is many times that of a file that remaps every key.
const maxSize = 32 << 10

// A Theme is the operator's choice of colours.
type Theme string

// The themes.
const (
	Auto  Theme = "auto" // ask the terminal
	Dark  Theme = "dark"
	Light Theme = "light"
	None  Theme = "none" // as NO_COLOR
)

// Settings are the operator's choices.
type Settings struct {
	Theme     Theme
	Attention attention.Ways
	Keys      *keys.Map
}

// Default returns the settings of an operator with no file.
func Default() Settings {
	return Settings{Theme: Auto, Attention: attention.Ways{Bell: true, Title: true, Notify: true}, Keys: keys.Default()}
}

// Load reads console.yaml in dir, if there is one.
func Load(dir string) (Settings, error) {
	path := filepath.Join(dir, "console.yaml")
	data, err := hostfile.Read(path, maxSize)
	switch {
	case dir == "" || errors.Is(err, fs.ErrNotExist):
		return Default(), nil
	case errors.As(err, new(hostfile.SizeError)):
		return Settings{}, runner.Invalid.Errorf("%s is larger than the fixed limit of %d KiB", path, maxSize>>10).WithHint("shorten it, or remove it")
	case err != nil:
		return Settings{}, runner.Invalid.Errorf("cannot read the console's settings: %v", err).WithHint("mend the file, or remove it")
	}
	text, err := textfile.Decode(data)
	if e, ok := errors.AsType[*textfile.Error](err); ok {
		return Settings{}, runner.Invalid.Errorf("%s:%d: %s", path, e.Line, e.Message).WithHint("save it as UTF-8")
	} else if err != nil {
		return Settings{}, err
	}
	s, f := parse(string(text))
	if f != nil {
		return Settings{}, runner.Invalid.Errorf("%s:%d: %s", path, f.line, f.message).WithHint("%s", f.hint)
	}
	return s, nil
}
