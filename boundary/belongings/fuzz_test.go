package belongings

import (
	"testing"

	"go.yaml.in/yaml/v3"
)

// Whatever an agent's settings hold, a server's entry names that one server and allows nothing.
func FuzzServers(f *testing.F) {
	f.Add(`{"mcpServers": {"a b": {"command": "x", "args": ["${HOME:-y}", 1], "env": {"API_KEY": "z"}}}}`)
	f.Add(`{"mcpServers": {"web": {"type": "http", "url": "https://a.example/mcp", "headers": {"X-Key": "$K"},}}} // note`)
	f.Fuzz(func(t *testing.T, text string) {
		servers, _ := userWith(t, "claude", map[string]string{".claude.json": " " + text}).Servers()
		for _, server := range servers {
			var entry struct{ Tools map[string]toolEntry }
			err := yaml.Unmarshal(server.entry, &entry)
			if tool, ok := entry.Tools[server.Name]; err != nil || !ok || len(entry.Tools) != 1 || len(tool.Allow) > 0 || tool.Default == "allow" {
				t.Errorf("%s has the entry %q: %v", server.Name, server.entry, err)
			}
		}
	})
}
