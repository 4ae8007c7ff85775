package hostcommand

import (
	"bytes"
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"agentgate/runner"
)

func withScript(t *testing.T, text string) (root string, env []string) {
	t.Helper()
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err == nil {
		err = os.WriteFile(filepath.Join(root, "tool"), []byte("#!/bin/sh\n"+text+"\n"), 0o755)
	}
	if err == nil {
		err = os.Symlink("/usr", filepath.Join(root, "link"))
	}
	if err != nil {
		t.Fatal(err)
	}
	return root, []string{"PATH=.::/usr/bin:/bin"}
}

func TestResolveRefuses(t *testing.T) {
	root, env := withScript(t, "")
	for _, c := range []struct {
		dir, program string
		want         runner.Code
	}{
		{root, "tool", runner.NotFound}, // only PATH's relative entries have it
		{root, "./staged-only", runner.NotFound},
		{root + "/staged-only", "sh", runner.Invalid},
		{root + "/link/bin", "sh", runner.Invalid},
		{root, "s\x00h", runner.Invalid},
	} {
		if _, err := Resolve([]string{c.program}, c.dir, root, env); err == nil || runner.AsError(err).Code != c.want {
			t.Errorf("%q in %s: got %v, want %s", c.program, c.dir, err, c.want)
		}
	}
}

func TestRunsWhatWasReviewed(t *testing.T) {
	root, env := withScript(t, `pwd; echo "$1"; exit 7`)
	command, err := Resolve([]string{"./tool", "$HOME; *"}, root+"/../elsewhere", root, env)
	if err != nil {
		t.Fatal(err)
	}
	var out bytes.Buffer
	if code, err := Run(t.Context(), command, env, &out, io.Discard); code != 7 || err != nil || out.String() != root+"\n$HOME; *\n" {
		t.Errorf("got %d, %v and %q", code, err, out.String())
	}
	if err := os.WriteFile(string(command.Program), []byte("#!/bin/sh\necho other\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	if _, err := Run(t.Context(), command, env, &out, io.Discard); err == nil || strings.Contains(out.String(), "other") {
		t.Errorf("a changed program gave %v and %q", err, out.String())
	}
}

type onWrite func()

func (f onWrite) Write(p []byte) (int, error) {
	f()
	return len(p), nil
}

func TestEndsWithItsAsker(t *testing.T) {
	root, env := withScript(t, "echo begun; sleep 1000")
	command, err := Resolve([]string{"./tool"}, root, root, env)
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if code, err := Run(ctx, command, env, onWrite(cancel), io.Discard); code != 143 || err != nil {
		t.Errorf("got %d, %v", code, err)
	}
}
