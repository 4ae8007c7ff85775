package docker

import (
	"cmp"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"agentgate/runner"
	"agentgate/runner/internal/project"
	"agentgate/store"
)

const defaultEndpoint = "unix:///var/run/docker.sock"

// Endpoint finds the engine as the docker command would in this environment: by
// DOCKER_HOST, else by the current context, else at the usual socket.
func Endpoint(env []string) (string, error) {
	endpoint, err := findEndpoint(env)
	if err == nil && !strings.HasPrefix(endpoint, "unix://") {
		err = runner.NotStarted.Errorf("the Docker engine at %s is not on a socket of this machine", endpoint).
			WithHint("agentgate needs an engine that shares this machine's files; set DOCKER_HOST=%s", defaultEndpoint)
	}
	return endpoint, err
}

// Absent reports that there is no engine to speak of: the environment names
// none, and nothing is at the usual socket. One that is down is not absent.
func Absent(env []string) bool {
	endpoint, err := findEndpoint(env)
	if err != nil || endpoint != defaultEndpoint || project.Getenv(env, "DOCKER_HOST") != "" {
		return false
	}
	_, err = os.Stat(strings.TrimPrefix(endpoint, "unix://"))
	return errors.Is(err, os.ErrNotExist)
}

func findEndpoint(env []string) (string, error) {
	if host := project.Getenv(env, "DOCKER_HOST"); host != "" {
		return host, nil
	}
	dir := cmp.Or(project.Getenv(env, "DOCKER_CONFIG"), filepath.Join(project.Getenv(env, "HOME"), ".docker"))
	var config struct{ CurrentContext string }
	_ = readJSON(filepath.Join(dir, "config.json"), &config) // without one there is no current context
	name := cmp.Or(project.Getenv(env, "DOCKER_CONTEXT"), config.CurrentContext, "default")
	if name == "default" {
		return defaultEndpoint, nil
	}
	var meta struct {
		Endpoints struct{ Docker struct{ Host string } }
	}
	if err := readJSON(filepath.Join(dir, "contexts", "meta", store.Sum([]byte(name)).String(), "meta.json"), &meta); err != nil {
		return "", runner.NotStarted.Errorf("cannot read the Docker context %q: %v", name, err).
			WithHint("pick one with `docker context use`, or set DOCKER_HOST")
	}
	return cmp.Or(meta.Endpoints.Docker.Host, defaultEndpoint), nil
}

func readJSON[T any](name string, into *T) error {
	data, err := os.ReadFile(name)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, into)
}
