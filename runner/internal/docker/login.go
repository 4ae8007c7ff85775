package docker

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/distribution/reference"
	"github.com/docker/docker/api/types/registry"

	"agentgate/boundary/environ"
	"agentgate/boundary/textfile"
	"agentgate/runner/internal/toolchain"
)

// A dockerConfig is what the docker command's config.json says of logins.
type dockerConfig struct {
	Auths       map[string]registry.AuthConfig
	CredsStore  string
	CredHelpers map[string]string
}

// loginKey returns the name under which `docker login` files a registry. The
// one that needs no name is filed under the address of its first API.
func loginKey(host string) string {
	if usual, _ := reference.ParseNormalizedNamed("any"); host == reference.Domain(usual) {
		return "https://index." + host + "/v1/"
	}
	return host
}

func hostOf(key string) string {
	host, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(key, "https://"), "http://"), "/")
	return host
}

// findLogin returns the operator's login for one registry, and where it is from.
// Both are zero if there is none. No helper in the project is run.
func findLogin(ctx context.Context, env []string, root, host string) (login registry.AuthConfig, from string, err error) {
	dir := cmp.Or(environ.Get(env, "DOCKER_CONFIG"), filepath.Join(environ.Get(env, "HOME"), ".docker"))
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(environ.Get(env, "PWD"), dir)
	}
	file, key := filepath.Join(dir, "config.json"), loginKey(host)
	config, err := readDockerConfig(file)
	if err != nil {
		return login, "", fmt.Errorf("cannot read %s: %w", file, err)
	}
	if helper := cmp.Or(config.CredHelpers[key], config.CredHelpers[hostOf(key)], config.CredsStore); helper != "" {
		from = "docker-credential-" + helper
		if login, err = askHelper(ctx, env, root, from, key); err != nil {
			return login, "", fmt.Errorf("%s, which %s names, %w", from, file, err)
		}
	} else if login, err = config.stored(key); err != nil {
		return login, "", fmt.Errorf("the login for %s in %s %w", host, file, err)
	}
	if login.Password+login.IdentityToken+login.RegistryToken == "" {
		return registry.AuthConfig{}, "", nil
	}
	login.ServerAddress = key
	return login, cmp.Or(from, file), nil
}

func readDockerConfig(file string) (config dockerConfig, err error) {
	data, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return config, nil
	} else if err != nil {
		return config, errors.Unwrap(err)
	}
	if data, err = textfile.Decode(data); err == nil && len(bytes.TrimSpace(data)) > 0 && json.Unmarshal(data, &config) != nil {
		err = errors.New("it is not the JSON that docker writes") // the cause might quote a password
	}
	return config, err
}

func (c dockerConfig) stored(key string) (registry.AuthConfig, error) {
	login, found := c.Auths[key]
	for _, other := range slices.Sorted(maps.Keys(c.Auths)) {
		if !found && hostOf(other) == hostOf(key) {
			login, found = c.Auths[other], true
		}
	}
	if login.Auth == "" {
		return login, nil
	}
	pair, err := base64.StdEncoding.DecodeString(login.Auth)
	login.Auth = ""
	if login.Username, login.Password, found = strings.Cut(string(pair), ":"); err != nil || !found {
		return registry.AuthConfig{}, errors.New("is not USER:PASSWORD in base64")
	}
	return login, nil
}

func askHelper(ctx context.Context, env []string, root, name, key string) (login registry.AuthConfig, err error) {
	const unlocking = 2 * time.Minute // it may ask for a keyring's password
	program, found := toolchain.LookPath(env, root, name)
	if !found || strings.Contains(name, "/") {
		return login, errors.New("is not on your PATH")
	}
	ctx, cancel := context.WithTimeout(ctx, unlocking)
	defer cancel()
	var complaint bytes.Buffer
	cmd := exec.CommandContext(ctx, program, "get")
	cmd.Env, cmd.Dir, cmd.Stdin, cmd.Stderr, cmd.WaitDelay = env, "/", strings.NewReader(key), &complaint, time.Second
	out, err := cmd.Output()
	var answer struct{ Username, Secret string }
	unreadable := json.Unmarshal(out, &answer)
	switch {
	case err != nil && bytes.Contains(out, []byte("credentials not found")):
		return login, nil
	case err != nil:
		if !bytes.Contains(out, []byte("Secret")) {
			complaint.Write(out) // the protocol puts errors there
		}
		line, _, _ := strings.Cut(strings.TrimSpace(complaint.String()), "\n")
		return login, fmt.Errorf("failed: %.200s", cmp.Or(line, err.Error()))
	case unreadable != nil:
		return login, errors.New("did not answer with a login")
	case answer.Username == "<token>":
		return registry.AuthConfig{IdentityToken: answer.Secret}, nil
	}
	return registry.AuthConfig{Username: answer.Username, Password: answer.Secret}, nil
}
