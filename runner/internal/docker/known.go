package docker

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"agentgate/boundary/hostfile"
	"agentgate/store"
)

// A known engine is one that this home has used. Its file lets a later
// supervisor, which has no caller's environment, clean up and collect there.
type known struct {
	endpoint
	// Clean says that the last supervisor left no container in it.
	Clean bool
}

func (p *Pool) knownFile(host string) string {
	return filepath.Join(p.dir, "engine-"+store.Sum([]byte(host)).Short())
}

func (p *Pool) known() (all []known) {
	entries, _ := os.ReadDir(p.dir) // a new home has none
	for _, entry := range entries {
		var k known
		if strings.HasPrefix(entry.Name(), "engine-") && readJSON(filepath.Join(p.dir, entry.Name()), &k) == nil {
			all = append(all, k)
		}
	}
	return all
}

// recall returns the way to a host, as far as it was stored.
func (p *Pool) recall(host string) *route {
	k := known{endpoint: endpoint{Host: host}}
	_ = readJSON(p.knownFile(host), &k) // a socket needs nothing more
	k.NamedBy = ""
	return &route{k.endpoint, k.SSH.env()}
}

func writeJSON[T any](name string, value T) error {
	data, err := json.Marshal(value)
	if err = errors.Join(err, os.MkdirAll(filepath.Dir(name), 0o700)); err != nil {
		return err
	}
	return hostfile.WriteUnsynced(name, data)
}

// machineName tells this home from one at the same path on another machine that
// uses the same engine. It is kept, since a laptop's name changes with its network.
func machineName(dir string) (name string) {
	file := filepath.Join(dir, "machine")
	if readJSON(file, &name) == nil {
		return name
	}
	// Either may be missing.
	id, _ := os.ReadFile("/etc/machine-id")
	host, _ := os.Hostname()
	name = store.Sum(append(id, host...)).Short()
	_ = writeJSON(file, name) // it most likely comes out the same next time
	return name
}
