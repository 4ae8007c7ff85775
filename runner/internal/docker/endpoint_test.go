package docker

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

func TestEndpointIsTheDockerCommands(t *testing.T) {
	home := t.TempDir()
	env := []string{"HOME=" + home, "PATH=" + os.Getenv("PATH")}
	docker := func(args ...string) {
		cmd := exec.Command("docker", args...)
		cmd.Env = env
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatal(err, string(out))
		}
	}
	check := func(want string, more ...string) {
		t.Helper()
		found, err := find(append(more, env...))
		got := found.Host
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) {
			t.Errorf("with %v: got %q, want %q", more, got, want)
		}
	}
	check(defaultHost)
	docker("context", "create", "one", "--docker", "host=unix://"+home+"/one.sock")
	docker("context", "create", "two", "--docker", "host=unix://"+home+"/two.sock")
	docker("context", "use", "one")
	check("/one.sock")
	check("/two.sock", "DOCKER_CONTEXT=two")
	check("/own.sock", "DOCKER_HOST=unix://"+home+"/own.sock")
	check(`cannot read the Docker context "three"`, "DOCKER_CONTEXT=three")
	for settings, want := range map[string]string{
		"\ufeff{\"currentContext\": \"two\"}\r\n": "/two.sock",
		`{"currentContext": "two",`:               "cannot tell the current Docker context",
		"":                                        defaultHost,
	} {
		if err := os.WriteFile(home+"/.docker/config.json", []byte(settings), 0o600); err != nil {
			t.Fatal(err)
		}
		check(want)
		check("/one.sock", "DOCKER_CONTEXT=one")
	}
}

func TestAddressesAreCompletedOrRefused(t *testing.T) {
	for host, want := range map[string]string{
		"":                                    defaultHost,
		"unix://":                             defaultHost,
		"unix://near.sock":                    "unix:///here/near.sock",
		"build.example.com":                   "tcp://build.example.com:2375",
		" tcp://:2376 ":                       "tcp://localhost:2376",
		"tcp://[::1]:99/docker/":              "tcp://[::1]:99/docker",
		"ssh://ann@example.com:22/run/d.sock": "ssh://ann@example.com:22/run/d.sock",
		"/var/run/docker.sock":                "none of the known forms",
		"npipe:////./pipe/docker_engine":      "none of the known forms",
		"tcp://ann:hunter2@example.com":       "none of the known forms",
		"tcp://ann:hunter2@example.com:port":  "invalid port",
		"ssh://":                              "names no host",
		"ssh://-oProxyCommand=x":              "names no host",
	} {
		found, err := find([]string{"PWD=/here", "HOME=" + t.TempDir(), "DOCKER_HOST=" + host})
		if err == nil && found.Host != want || err != nil && (!strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2")) {
			t.Errorf("%q: got %q, %v, want %q", host, found.Host, err, want)
		}
	}
}

func TestAnOpenLinkIsPointedOut(t *testing.T) {
	for variables, want := range map[string]string{
		"DOCKER_HOST=tcp://example.com":                     "unencrypted",
		"DOCKER_HOST=tcp://example.com DOCKER_TLS=1":        "not verified",
		"DOCKER_HOST=tcp://example.com DOCKER_TLS_VERIFY=1": "",
		"DOCKER_HOST=tcp://127.0.0.1":                       "",
		"DOCKER_HOST=ssh://example.com":                     "",
	} {
		found, err := find(append(strings.Fields(variables), "HOME="+t.TempDir()))
		if got := (&route{endpoint: found}).exposure(); err != nil || !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%s: got %q, %v", variables, got, err)
		}
	}
}

func TestAnotherMachinesContainersAreSpared(t *testing.T) {
	p := NewPool(t.TempDir(), nil)
	defer p.Close()
	name, labels := p.engine(&route{endpoint: endpoint{Host: "unix:///one"}}).claim("t1")
	if p.isLeftOver(labels) {
		t.Error("an open container is left over")
	}
	if p.engine(&route{endpoint: endpoint{Host: "unix:///one"}}).unclaim(name, nil); !p.isLeftOver(labels) {
		t.Error("a closed container is not left over")
	}
	if labels[machineLabel] = "another"; p.isLeftOver(labels) {
		t.Error("the container of a home at the same path on another machine is left over")
	}
}
