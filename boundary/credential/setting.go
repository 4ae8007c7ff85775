package credential

import (
	"context"
	"strings"

	"agentgate/boundary/internal/settings"
)

// Setting is a string in another program's JSON or TOML file, with the variables
// that it names filled in.
type Setting struct {
	File File
	Key  []string
}

func (s Setting) String() string { return strings.Join(s.Key, ".") + " in " + s.File.String() }

func (s Setting) read(_ context.Context, o operator) (*value, error) {
	name, err := o.path(string(s.File))
	if err != nil {
		return nil, err
	}
	table, err := settings.Read(name)
	if err != nil {
		return nil, err
	}
	v, err := textValue(settings.Expand(settings.At[string](table, s.Key...), func(name string) string { return o.getenv(name) }))
	if err != nil {
		return nil, err
	}
	// In a header's value the secret follows a scheme, such as Bearer.
	if words := strings.Fields(v.fields[""]); len(words) == 2 {
		v.secrets = words[1:]
	}
	return v, nil
}
