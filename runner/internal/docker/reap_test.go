package docker

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

// A balkingEngine has one paused container, and fails to remove it at the first
// try, which a real engine cannot be made to do at will.
type balkingEngine struct {
	mu    sync.Mutex
	calls []string
}

func (b *balkingEngine) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	b.mu.Lock()
	defer b.mu.Unlock()
	w.Header().Set("Api-Version", "1.41")
	switch path := strings.TrimPrefix(r.URL.Path, "/v1.41"); {
	case path == "/containers/json":
		fmt.Fprint(w, `[{"Id": "c1", "State": "paused"}]`)
	case path == "/containers/c1/unpause":
		b.calls = append(b.calls, "thaw")
	case r.Method == http.MethodDelete:
		if !slices.Contains(b.calls, "remove") {
			http.Error(w, "did not receive an exit event", http.StatusInternalServerError)
		}
		b.calls = append(b.calls, "remove")
	default:
		fmt.Fprint(w, "{}")
	}
}

func (b *balkingEngine) serve(t *testing.T) (host string) {
	dir, err := os.MkdirTemp("/tmp", "balk") //nolint:usetesting // it holds a socket, so its path must be short
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	listener, err := net.Listen("unix", filepath.Join(dir, "socket"))
	if err != nil {
		t.Fatal(err)
	}
	server := &http.Server{Handler: b}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { server.Close() })
	return "unix://" + listener.Addr().String()
}

func TestALeftOverThatStaysIsTriedAgainAndHoldsUpNoTask(t *testing.T) {
	var engine balkingEngine
	host, pool := engine.serve(t), NewPool(t.TempDir(), nil)
	defer pool.Close()
	want := func(stranded bool, calls ...string) {
		t.Helper()
		engine.mu.Lock()
		defer engine.mu.Unlock()
		if pool.Stranded() != stranded || !slices.Equal(engine.calls, calls) {
			t.Fatalf("stranded is %v after %q, want %v after %q", pool.Stranded(), engine.calls, stranded, calls)
		}
	}
	for range 2 {
		if _, err := pool.Connect(t.Context(), host); err != nil {
			t.Fatal(err)
		}
		want(true, "thaw", "remove")
	}
	for range 2 {
		pool.Reap(t.Context())
		want(false, "thaw", "remove", "thaw", "remove")
	}
}
