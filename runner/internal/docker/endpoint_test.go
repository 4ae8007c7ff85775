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
}
