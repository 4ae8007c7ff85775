package policies

import (
	"embed"
	"strings"
)

//go:embed agents/*.yaml
var agents embed.FS

// Agent returns the text of a built-in agent's profile, and whether there is one of that name.
func Agent(name string) (string, bool) {
	text, err := agents.ReadFile("agents/" + name + ".yaml")
	return string(text), err == nil
}

// Agents returns the names of the built-in agents, sorted.
func Agents() []string {
	files, _ := agents.ReadDir("agents") // embedded, so it is there
	names := make([]string, len(files))
	for i, f := range files {
		names[i] = strings.TrimSuffix(f.Name(), ".yaml")
	}
	return names
}
