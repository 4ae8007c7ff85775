package policy

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agentgate/policies"
)

// WithRegistries returns p with the package registries that a project uses, so
// that one question covers downloads from them all. They are the public ones
// that go with the manifests in folder and its subfolders, and those under
// network.registries. One that p denies or allows whole is left out.
func (p *Policy) WithRegistries(folder string) *Policy {
	q := *p
	q.registries = nil
	for _, l := range p.layers {
		q.registries = append(q.registries, l.network.registries...)
	}
	names := manifestCandidates(folder)
	for line := range strings.Lines(policies.Registries) {
		manifests, rules, ok := strings.Cut(line, " => ")
		if ok && line[0] != '#' && slices.ContainsFunc(strings.Fields(manifests), func(name string) bool { return names[name] }) {
			more, _ := parseDestinations("registry", strings.Split(strings.TrimSpace(rules), "; ")) // a test parses them all
			q.registries = append(q.registries, more...)
		}
	}
	q.registries = slices.DeleteFunc(q.registries, func(d destinationRule) bool {
		to, one := d.Example()
		best, _ := p.judgeNetwork(to, true)
		worst, _ := p.judgeNetwork(to, false)
		return one && (best.verdict == Deny || worst.verdict == Allow)
	})
	return &q
}

// manifestCandidates returns the names in a folder and in its first few subfolders.
func manifestCandidates(folder string) map[string]bool {
	const mostFolders = 40
	names, opened := map[string]bool{}, 0
	entries, _ := os.ReadDir(folder) // what cannot be read names no registry
	for _, entry := range entries {
		name := entry.Name()
		names[name] = true
		if !entry.IsDir() || name[0] == '.' || name == "node_modules" || name == "vendor" || opened == mostFolders {
			continue
		}
		opened++
		if inner, err := os.Open(filepath.Join(folder, name)); err == nil {
			const mostNames = 200
			found, _ := inner.Readdirnames(mostNames)
			inner.Close()
			for _, name := range found {
				names[name] = true
			}
		}
	}
	return names
}
