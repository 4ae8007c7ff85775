package sandbox

import (
	"bytes"
	"compress/gzip"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/fstest"

	"agentgate/runner"
)

func carrying(t *testing.T, architecture, content string) fstest.MapFS {
	var packed bytes.Buffer
	zipper := gzip.NewWriter(&packed)
	if _, err := zipper.Write([]byte(content)); errors.Join(err, zipper.Close()) != nil {
		t.Fatal("cannot pack a guest")
	}
	return fstest.MapFS{architecture + ".gz": {Data: packed.Bytes()}}
}

func TestACarriedGuestIsUnpackedMendedAndReplaced(t *testing.T) {
	home := t.TempDir()
	unpacked := func(content string) string {
		t.Helper()
		program, err := NewPrograms(home, carrying(t, "arm64", content)).For("arm64")
		if err != nil {
			t.Fatal(err)
		}
		file := filepath.Join(program.Dir, "bin", "agentgate")
		if got, err := os.ReadFile(file); string(got) != content {
			t.Fatalf("got %q, %v; want %q", got, err, content)
		}
		return file
	}
	old := unpacked("one guest")
	if err := os.Truncate(old, 3); err != nil {
		t.Fatal(err)
	}
	unpacked("one guest")
	unpacked("two guest")
	if _, err := os.Stat(old); err == nil {
		t.Error("the guest of an earlier build is kept")
	}
}

func TestADamagedGuestIsNeverUsed(t *testing.T) {
	home, guests := t.TempDir(), carrying(t, "arm64", "one guest")
	packed := guests["arm64.gz"].Data
	packed[len(packed)-8] ^= 1
	for range 2 {
		if _, err := NewPrograms(home, guests).For("arm64"); !errors.Is(err, gzip.ErrChecksum) {
			t.Errorf("got %v, want a bad checksum", err)
		}
	}
}

func TestAnEngineWithNoGuestIsRefused(t *testing.T) {
	other := map[string]string{"amd64": "arm64", "arm64": "amd64"}[runtime.GOARCH]
	for architecture, hint := range map[string]string{other: "GUESTS=", "s390x": "on amd64 or arm64", "../x": "on amd64 or arm64"} {
		_, err := NewPrograms(t.TempDir(), carrying(t, runtime.GOARCH, "own")).For(architecture)
		if e := runner.AsError(err); e.Code != runner.NotStarted || !strings.Contains(e.Error(), architecture) || !strings.Contains(string(e.Hint), hint) {
			t.Errorf("%s: got %v, with the hint %q", architecture, err, e.Hint)
		}
	}
}
