// Package policies holds the presets, the roles and phases, the agents' profiles
// and the JSON Schema of a policy, as files that a user can read and copy.
package policies

import (
	"embed"
	"strings"
)

//go:embed presets/*.yaml
var presets embed.FS

// Roles defines the built-in roles and phases, in the form of a policy.
//
//go:embed roles.yaml
var Roles string

// Schema is the JSON Schema of a policy, for editors.
//
//go:embed schema.json
var Schema string

// Preset returns the text of a preset, and whether there is one of that name.
func Preset(name string) (string, bool) {
	text, err := presets.ReadFile("presets/" + name + ".yaml")
	return string(text), err == nil
}

// Presets returns the names of the presets, sorted.
func Presets() []string {
	files, _ := presets.ReadDir("presets") // embedded, so it is there
	names := make([]string, len(files))
	for i, f := range files {
		names[i] = strings.TrimSuffix(f.Name(), ".yaml")
	}
	return names
}
