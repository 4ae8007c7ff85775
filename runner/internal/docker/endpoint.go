package docker

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"agentgate/boundary/environ"
	"agentgate/boundary/textfile"
	"agentgate/runner"
	"agentgate/store"
)

const defaultHost = "unix:///var/run/docker.sock"

// An endpoint is the way to an engine. It names keys and holds none, so it can be stored.
type endpoint struct {
	// Host is the engine's name in the journal.
	Host string
	// NamedBy is empty for the usual socket.
	NamedBy string
	TLS     keyFiles `json:",omitzero"`
	SSH     sshSetup `json:",omitzero"`
}

// far reports whether a network may lie on the way.
func (e endpoint) far() bool { return !strings.HasPrefix(e.Host, "unix://") }

// String says where the engine is, and who says so.
func (e endpoint) String() string {
	if e.NamedBy == "" {
		return e.Host
	}
	return fmt.Sprintf("%s (from %s)", e.Host, e.NamedBy)
}

// Absent reports that there is no engine to speak of: the environment names
// none, and nothing is at the usual socket. One that is down is not absent.
func Absent(env []string) bool {
	found, err := find(env)
	if err != nil || found.Host != defaultHost || found.NamedBy != "" || pinned(env) != "" {
		return false
	}
	_, err = os.Stat(strings.TrimPrefix(defaultHost, "unix://"))
	return errors.Is(err, os.ErrNotExist)
}

// find goes as the docker command would in this environment: by DOCKER_HOST,
// else by the current context, else to the usual socket.
func find(env []string) (found endpoint, err error) {
	get := func(name string) string { return environ.Get(env, name) }
	folder := func(name, usual string) string {
		dir := cmp.Or(get(name), usual)
		if !filepath.IsAbs(dir) {
			dir = filepath.Join(get("PWD"), dir)
		}
		return dir
	}
	dir := folder("DOCKER_CONFIG", filepath.Join(get("HOME"), ".docker"))
	name := get("DOCKER_CONTEXT")
	if get("DOCKER_HOST") != "" {
		name = ""
	} else if name == "" {
		if name, err = currentContext(filepath.Join(dir, "config.json")); err != nil {
			return found, err
		}
	}
	if name != "" && name != "default" {
		if found, err = readContext(dir, name); err != nil {
			return found, err
		}
	} else {
		if found.Host = get("DOCKER_HOST"); found.Host != "" {
			found.NamedBy = "DOCKER_HOST"
		}
		if verify := get("DOCKER_TLS_VERIFY") != ""; verify || get("DOCKER_TLS") != "" {
			found.TLS = keyFiles{Dir: folder("DOCKER_CERT_PATH", dir), Unverified: !verify, NeedsCA: verify}
			found.Host = cmp.Or(found.Host, "tcp://localhost:2376")
		}
	}
	return found.settled(env)
}

// currentContext refuses settings that are malformed, or a task would go to
// another engine than the one that they name, or to none.
func currentContext(file string) (string, error) {
	var config struct{ CurrentContext string }
	data, _ := os.ReadFile(file) // as for the docker command, there is then no current context
	data, err := textfile.Decode(data)
	if err == nil && len(bytes.TrimSpace(data)) > 0 {
		err = json.Unmarshal(data, &config)
	}
	if err != nil {
		return "", runner.NotStarted.Errorf("cannot tell the current Docker context from %s: %v", file, err).
			WithHint("mend that file, or set DOCKER_HOST or DOCKER_CONTEXT")
	}
	return config.CurrentContext, nil
}

func readContext(dir, name string) (endpoint, error) {
	var meta struct {
		Endpoints struct {
			Docker struct {
				Host          string
				SkipTLSVerify bool
			}
		}
	}
	id := store.Sum([]byte(name)).String()
	if err := readJSON(filepath.Join(dir, "contexts", "meta", id, "meta.json"), &meta); err != nil {
		return endpoint{}, runner.NotStarted.Errorf("cannot read the Docker context %q: %v", name, err).
			WithHint("pick one with `docker context use`, or set DOCKER_HOST")
	}
	found := endpoint{Host: meta.Endpoints.Docker.Host, NamedBy: fmt.Sprintf("the context %q", name)}
	keys := filepath.Join(dir, "contexts", "tls", id, "docker")
	if files, _ := os.ReadDir(keys); len(files) > 0 || meta.Endpoints.Docker.SkipTLSVerify {
		found.TLS = keyFiles{Dir: keys, Unverified: meta.Endpoints.Docker.SkipTLSVerify}
	}
	return found, nil
}

// settled fills in what the host leaves out, and keeps only what its scheme needs.
func (e endpoint) settled(env []string) (endpoint, error) {
	scheme, rest, found := strings.Cut(cmp.Or(strings.TrimSpace(e.Host), defaultHost), "://")
	if !found {
		scheme, rest = "tcp", scheme
	}
	address, err := url.Parse(scheme + "://" + rest)
	switch {
	case scheme == "unix":
		if rest != "" && !filepath.IsAbs(rest) {
			rest = filepath.Join(environ.Get(env, "PWD"), rest)
		}
		e.Host, e.TLS = "unix://"+cmp.Or(rest, strings.TrimPrefix(defaultHost, "unix://")), keyFiles{}
		return e, nil
	case err != nil:
		err = errors.Unwrap(err) // the whole may hold a password
	case scheme == "tcp" && address.User == nil && !strings.HasPrefix(rest, "/"):
		host := net.JoinHostPort(cmp.Or(address.Hostname(), "localhost"), cmp.Or(address.Port(), "2375"))
		e.Host = (&url.URL{Scheme: scheme, Host: host, Path: strings.TrimSuffix(address.Path, "/")}).String()
		return e, nil
	case scheme == "ssh":
		if _, err = sshArguments(address); err == nil {
			e.Host, e.TLS, e.SSH = address.String(), keyFiles{}, sshSetupOf(env)
			return e, nil
		}
	default:
		err = errors.New("it has none of the known forms")
	}
	return e, runner.NotStarted.Errorf("%s is not the address of a Docker engine: %v", cmp.Or(e.NamedBy, e.Host), err).
		WithHint("write unix:///PATH, tcp://HOST:PORT or ssh://USER@HOST")
}

const pinVariable = "AGENTGATE_STAGE_ENGINE"

// Pin returns an environment in which [Pool.Find] gives the engine that has an
// endpoint, whichever the docker command would use there.
func Pin(env []string, endpoint string) []string {
	if found, err := find(env); err == nil && found.Host == endpoint || !strings.Contains(endpoint, "://") {
		return env
	}
	return append(env[:len(env):len(env)], pinVariable+"="+endpoint)
}

func pinned(env []string) string { return environ.Get(env, pinVariable) }

func readJSON[T any](name string, into *T) error {
	data, err := os.ReadFile(name)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, into)
}
