package belongings

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agentgate/boundary/hostfile"
	"agentgate/boundary/internal/settings"
	"agentgate/boundary/redact"
)

// A Server is one of the user's MCP servers that can be put behind the gateway.
type Server struct {
	Name string
	// Either Command starts it, or it is at URL. Neither holds a secret.
	Command []string
	URL     string
	// Secrets names the variables and headers that it gets from where the user keeps them.
	Secrets []string
	Answer  Answer
	// File holds its entry for a policy, once it is brought.
	File string

	entry []byte
}

// An Answer is what the user has said about a server, as it is now defined.
type Answer int

// The answers.
const (
	Unasked Answer = iota
	Brought
	Declined
)

func (u User) serverKeys() (keys [][]string) {
	for _, key := range u.Agent.Bring.ServerKeys {
		parts := strings.Split(string(key), ".")
		for i, part := range parts {
			parts[i] = strings.ReplaceAll(part, "{{project}}", u.Project)
		}
		keys = append(keys, parts)
	}
	return keys
}

// Servers returns the user's servers by name, and those that cannot be brought.
func (u User) Servers() (servers []Server, left []Left) {
	files := u.find(u.Agent.Bring.ServerFiles)
	if files == nil {
		return nil, nil
	}
	file := files[0].host
	table, err := settings.Read(file)
	if err != nil {
		return nil, []Left{{u.short(file), "its MCP servers", reason(err)}}
	}
	places := map[string][]string{}
	for _, key := range u.serverKeys() {
		for name := range settings.At[settings.Table](table, key...) {
			places[name] = append(slices.Clip(key), name)
		}
	}
	masker := redact.FromEnv(u.Env)
	for _, name := range slices.Sorted(maps.Keys(places)) {
		d := definition{User: u, masker: masker, file: u.short(file), key: places[name], table: settings.At[settings.Table](table, places[name]...)}
		if d.table["enabled"] == false || d.table["disabled"] == true {
			continue
		}
		s, err := d.server()
		if err == nil && slices.ContainsFunc(servers, func(other Server) bool { return other.Name == s.Name }) {
			err = errors.New("another server has nearly the same name")
		}
		if err != nil {
			left = append(left, Left{d.file, "the server " + masker.String(name), err.Error()})
			continue
		}
		// With the digest in its name, a server that has changed is offered again.
		s.File = filepath.Join(u.SettingsDir, "servers", u.Agent.Name, fmt.Sprintf("%s-%.6x.yaml", s.Name, sha256.Sum256(s.entry)))
		if _, err := os.Stat(s.File); err == nil {
			s.Answer = Brought
		} else if _, err := os.Stat(s.declined()); err == nil {
			s.Answer = Declined
		}
		servers = append(servers, s)
	}
	return servers, left
}

func (s Server) declined() string { return s.File + ".declined" }

// Remember keeps the user's answer. What they have edited in the file outlasts a no.
func (s Server) Remember(bring bool) error {
	from, to := s.File, s.declined()
	if bring {
		from, to = to, from
	}
	if _, err := os.Stat(to); err == nil {
		return nil
	} else if err := os.Rename(from, to); !errors.Is(err, fs.ErrNotExist) {
		return err
	} else if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
		return err
	}
	const head = "# The keys are a policy's. List under allow the tools that need not ask.\n"
	return hostfile.Write(to, append([]byte(head), s.entry...))
}
