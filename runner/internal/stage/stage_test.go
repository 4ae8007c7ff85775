package stage

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"maps"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"agentgate/runner/internal/wire"
	"agentgate/store"
)

// staged builds a snapshot with one script and edits a linked copy of it with
// another, and returns the stage as the supervisor would reach it.
func staged(t *testing.T, before, after string) (s Stage, dir string) {
	t.Helper()
	dir = t.TempDir()
	script := exec.Command("sh", "-ec", "umask 022; mkdir lower; cd lower; "+before+"; cd ..; cp -al lower root; cd root; "+after)
	script.Dir = dir
	if out, err := script.CombinedOutput(); err != nil {
		t.Fatal(err, string(out))
	}
	local := Local(filepath.Join(dir, "root"), filepath.Join(dir, "lower"), "")
	return Remote(func(ctx context.Context, op wire.Op, request any) (*wire.Conn, error) {
		ours, theirs := net.Pipe()
		go func() {
			conn := wire.New(theirs, wire.FromGuest)
			defer conn.Close()
			if op == wire.OpScan {
				_ = conn.Receive(&wire.None{})
			}
			if err := Serve(ctx, local, op, conn); err != nil {
				_ = conn.Fail(wire.RemoteError{Message: store.Text(err.Error())})
			}
		}()
		conn := wire.New(ours, wire.FromGuest)
		return conn, conn.Send(request)
	}), dir
}

func TestScanListsWhatDiffers(t *testing.T) {
	s, _ := staged(t, "mkdir d swapped; touch same gone d/same swapped/f",
		"rm -r gone swapped; echo x >d/new; ln -s ../lower swapped; mkfifo pipe; mkdir shut; touch shut/f; chmod 0 shut")
	items, err := s.Scan(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	got := map[store.Text]Type{}
	for _, item := range items {
		got[item.Path] = item.Type
	}
	want := map[store.Text]Type{"gone": Absent, "d": Folder, "d/new": File, "swapped": Link, "pipe": Special, "shut": Folder, "shut/f": File}
	if !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if err := s.Write(t.Context(), Item{Path: "shut", Type: Folder}, nil); err != nil { // for the test's folder to be removable
		t.Fatal(err)
	}
}

func TestOpenFollowsNoLink(t *testing.T) {
	s, _ := staged(t, "echo secret >f", "ln -s ../lower out; ln -s f link; mkfifo pipe; echo mine >shut; chmod 0 shut")
	for _, path := range []store.Text{"out/f", "link", "pipe", "../lower/f", "/etc/passwd", "missing"} {
		if f, err := s.Open(t.Context(), path); err == nil {
			f.Close()
			t.Errorf("%s was opened", path)
		} else if missing := path == "missing" || path == "out/f"; errors.Is(err, fs.ErrNotExist) != missing {
			t.Errorf("%s: %v", path, err)
		}
	}
	f, err := s.Open(t.Context(), "shut")
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	if got, err := io.ReadAll(f); err != nil || string(got) != "mine\n" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestWriteStaysInTheStage(t *testing.T) {
	s, dir := staged(t, "echo old >f; mkdir full; touch full/f", "ln -s ../lower out")
	for _, item := range []Item{{Path: "out/f", Type: File, Mode: 0o755}, {Path: "f", Type: File, Mode: 0o600}, {Path: "full", Type: Absent}, {Path: "no/such", Type: Absent}} {
		if err := s.Write(t.Context(), item, strings.NewReader("new\n")); err != nil {
			t.Fatal(item.Path, err)
		}
	}
	for name, want := range map[string]string{"lower/f": "old\n", "root/out/f": "new\n", "root/f": "new\n", "root/full/f": ""} {
		if got, err := os.ReadFile(filepath.Join(dir, name)); err != nil || string(got) != want {
			t.Errorf("%s holds %q, %v", name, got, err)
		}
	}
}
