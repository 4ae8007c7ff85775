package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
)

// describeMachine returns the sentence that goes under the table. It fails if
// there is no engine to measure against.
func describeMachine(ctx context.Context) (string, error) {
	if os.Getenv("DOCKER_HOST") == "" {
		return "", errors.New("DOCKER_HOST is not set; `make bench` finds or starts an engine")
	}
	versions, err := exec.CommandContext(ctx, "docker", "version", "--format", "Docker engine {{.Server.Version}} with client {{.Client.Version}}").Output()
	if err != nil {
		return "", fmt.Errorf("`docker version` fails for %s: %w", os.Getenv("DOCKER_HOST"), err)
	}
	read := func(name string) string {
		text, _ := os.ReadFile(name) // what is not known is left out
		return string(text)
	}
	model := cmp.Or(valueOf(read("/proc/cpuinfo"), "model name"), runtime.GOARCH)
	kernel, _, _ := strings.Cut(strings.TrimSpace(read("/proc/sys/kernel/osrelease")), "-")
	load, _, _ := strings.Cut(read("/proc/loadavg"), " ")
	return fmt.Sprintf("%d cores of %s, Linux %s, %s. The load average was %s at the start.",
		runtime.NumCPU(), model, kernel, bytes.TrimSpace(versions), load), nil
}
