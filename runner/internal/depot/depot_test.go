package depot

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"agentgate/runner/internal/sandbox"
)

// A rig is a folder to send, and a depot with a keeper.
type rig struct {
	*testing.T
	*Client
	from, dir string
	link      *testLink
	ended     chan error
}

// A testLink counts what the client sends, and drops once that passes a limit.
type testLink struct {
	net.Conn
	sent, limit atomic.Int64
}

func (l *testLink) Write(p []byte) (int, error) {
	if sent, limit := l.sent.Add(int64(len(p))), l.limit.Load(); limit > 0 && sent > limit {
		l.Close()
	}
	return l.Conn.Write(p)
}

func newRig(t *testing.T) *rig {
	r := &rig{T: t, from: t.TempDir(), dir: t.TempDir()}
	r.start(false)
	t.Cleanup(r.stop)
	return r
}

func (r *rig) check(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) start(compress bool) {
	ours, theirs := net.Pipe()
	r.link, r.ended = &testLink{Conn: ours}, make(chan error, 1)
	go func() { r.ended <- serve(r.dir, theirs) }()
	var err error
	r.Client, err = NewClient(r.link, compress)
	r.check(err)
}

func (r *rig) stop() {
	r.Close()
	r.check(<-r.ended)
}

func (r *rig) put(name, content string) {
	r.check(os.MkdirAll(filepath.Dir(filepath.Join(r.from, name)), 0o755))
	r.check(os.WriteFile(filepath.Join(r.from, name), []byte(content), 0o644))
}

// settle waits until the files' times can be trusted.
func settle() { time.Sleep(racyFor) }

func stageNamed(name string) Stage {
	return Stage{Name: name, Owner: sandbox.User{UID: os.Getuid(), GID: os.Getgid()}}
}

func (r *rig) try(stage string, blank ...string) (string, error) {
	source, err := Folder(r.Context(), r.from, blank)
	r.check(err)
	if _, err := r.Open(r.Context(), stageNamed(stage)); err != nil {
		return "", err
	}
	path, err := r.Hold(r.Context(), Hold{Stage: stageNamed(stage), Slot: LowerSlot, Lineage: "one", Source: source})
	return filepath.Join(r.dir, path), err
}

// hold returns the copy, and how many bytes it took to make.
func (r *rig) hold(stage string, blank ...string) (copied string, cost int64) {
	r.Helper()
	before := r.link.sent.Load()
	copied, err := r.try(stage, blank...)
	r.check(err)
	return copied, r.link.sent.Load() - before
}

func (r *rig) describe(root string) map[string]string {
	all := map[string]string{}
	r.check(filepath.Walk(root, func(name string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		content, _ := os.Readlink(name)
		if info.Mode().IsRegular() {
			data, err := os.ReadFile(name)
			r.check(err)
			content = string(data)
		}
		all[name[len(root):]] = fmt.Sprint(info.Mode(), info.ModTime().UnixNano(), content)
		return nil
	}))
	return all
}

func (r *rig) same(copied string, want map[string]string) {
	r.Helper()
	if got := r.describe(copied); !maps.Equal(got, want) {
		r.Fatalf("the copy is\n%q\nand should be\n%q", got, want)
	}
}

// edit makes any one change to the folder.
func (r *rig) edit(random *rand.Rand) {
	name := r.from
	for range 1 + random.IntN(3) {
		name = filepath.Join(name, []string{"a", "a.b", "b", "caf\xe9 \n"}[random.IntN(4)])
	}
	// Many of these fail, as with a file in the way, and then change nothing.
	switch before, _ := os.Lstat(name); random.IntN(6) {
	case 0:
		_ = os.RemoveAll(name)
	case 1:
		_ = os.MkdirAll(name, 0o755)
	case 2:
		_ = os.Symlink("/nowhere/at/all", name)
	case 3:
		_ = os.Chmod(name, 0o700|fs.FileMode(random.IntN(0o100)))
	default:
		if os.WriteFile(name, []byte{byte(random.Int())}, 0o644) == nil && before != nil {
			_ = os.Chtimes(name, before.ModTime(), before.ModTime())
		}
	}
}

func TestCopiesMatchAndHeldOnesStay(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	random := rand.New(rand.NewPCG(1, 2))
	type copied struct {
		path string
		was  map[string]string
	}
	held := map[string]copied{}
	for round := range 60 {
		for range random.IntN(8) {
			r.edit(random)
		}
		if round%4 == 0 {
			settle()
		}
		if round%13 == 0 {
			r.stop()
			r.start(round%2 == 0)
		}
		stage := fmt.Sprint("s", random.IntN(3))
		if random.IntN(2) == 0 {
			r.check(r.Discard(t.Context(), []string{stage}))
		}
		path, _ := r.hold(stage)
		held[stage] = copied{path, r.describe(r.from)}
		for _, c := range held {
			r.same(c.path, c.was)
		}
	}
	r.check(r.Discard(t.Context(), slices.Collect(maps.Keys(held))))
	if trees, _ := names(filepath.Join(r.dir, "trees")); len(trees) > 2 {
		t.Errorf("%d trees are kept for nobody", len(trees))
	}
}

func (r *rig) fill() (size int64) {
	const files, each = 200, 10_000
	for i := range files {
		r.put(fmt.Sprintf("d%d/f%d", i%10, i), strings.Repeat("x", each))
	}
	settle()
	return files * each
}

func TestOnlyChangesAreSent(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	size := r.fill()
	if _, cost := r.hold("first"); cost < size {
		t.Fatalf("the first copy took only %d bytes", cost)
	}
	for _, stage := range []string{"beside-a-held-one", "after-a-restart", "in-a-spare"} {
		r.put("d3/f3", stage)
		settle()
		copied, cost := r.hold(stage)
		if r.same(copied, r.describe(r.from)); cost > size/100 {
			t.Errorf("%s took %d bytes", stage, cost)
		}
		if r.stop(); stage == "after-a-restart" {
			r.check(os.RemoveAll(filepath.Join(r.dir, StagePath("first"))))
		}
		r.start(false)
	}
}

func TestALargeTreeGetsASpare(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	for i := range spareFrom {
		r.put(fmt.Sprint("f", i), "")
	}
	settle()
	first, _ := r.hold("first")
	was := r.describe(r.from)
	r.stop()
	trees, err := names(filepath.Join(r.dir, "trees"))
	if r.start(false); len(trees) != 2 {
		t.Fatalf("the depot has the trees %q, %v", trees, err)
	}
	r.put("f1", "changed")
	second, _ := r.hold("second")
	if !slices.Contains(trees, filepath.Base(filepath.Dir(second))) {
		t.Errorf("the second copy, %s, was not made in the spare", second)
	}
	r.same(first, was)
	r.same(second, r.describe(r.from))
}

func TestACopyGoesOnFromWhereTheLinkDropped(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	size := r.fill()
	r.link.limit.Store(size * 3 / 4)
	if _, err := r.try("s"); err == nil {
		t.Fatal("the copy was made over a link that dropped")
	}
	r.stop()
	r.start(false)
	copied, cost := r.hold("s")
	if r.same(copied, r.describe(r.from)); cost > size/2 {
		t.Errorf("the second try took %d bytes of %d", cost, size)
	}
}

func TestAFileCutShortByARestartIsSentAgain(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.put("f", "whole")
	settle()
	copied, _ := r.hold("s")
	r.check(r.Discard(t.Context(), []string{"s"}))
	r.stop()
	damaged := tree{dir: filepath.Dir(copied)}
	r.check(damaged.readLabel())
	damaged.Boot = "an earlier one"
	r.check(errors.Join(damaged.writeLabel(), os.Truncate(damaged.file("f"), 0)))
	r.start(false)
	copied, _ = r.hold("s")
	r.same(copied, r.describe(r.from))
}

func TestAStageDoesNotGoOnWithAFileCutShort(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.put("f", "whole")
	settle()
	copied, _ := r.hold("s")
	r.stop()
	damaged := tree{dir: filepath.Dir(copied)}
	r.check(damaged.readLabel())
	damaged.Boot = "an earlier one"
	r.check(errors.Join(damaged.writeLabel(), os.Truncate(damaged.file("f"), 0)))
	r.start(false)
	if lower, err := r.Open(t.Context(), stageNamed("s")); lower != "" || err != nil {
		t.Fatalf("the stage goes on with %q, and %v", lower, err)
	}
	copied, _ = r.hold("s")
	r.same(copied, r.describe(r.from))
}

func TestRoomIsThatOfTheDepotsDisk(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	var disk syscall.Statfs_t
	r.check(syscall.Statfs(r.dir, &disk))
	if room, err := r.Room(t.Context()); err != nil || room <= 0 || uint64(room) > disk.Blocks*uint64(disk.Bsize) {
		t.Errorf("it has room for %d, and %v", room, err)
	}
}

func TestBlankPathsAndFIFOsAreNotSent(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.put(".npmrc", "token")
	r.put("keys/id", "token")
	r.put("tool", "text")
	r.check(syscall.Mkfifo(filepath.Join(r.from, "pipe"), 0o644))
	copied, _ := r.hold("s", filepath.Join(r.from, ".npmrc"), filepath.Join(r.from, "keys"))
	got := r.describe(copied)
	if paths := slices.Sorted(maps.Keys(got)); !slices.Equal(paths, []string{"", "/.npmrc", "/keys", "/tool"}) || strings.Contains(fmt.Sprint(got), "token") {
		t.Errorf("the copy is %q", got)
	}
}

func TestAStageIsReadAndNeverMadeTwice(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	stage := stageNamed("s")
	stage.Files = map[string]File{"hosts": {0o644, []byte("localhost")}}
	_, err := r.Open(t.Context(), stage)
	r.check(err)
	if content, err := os.ReadFile(filepath.Join(r.dir, FilePath("s", "hosts"))); string(content) != "localhost" {
		t.Errorf("its file holds %q, %v", content, err)
	}
	upper := sandbox.Layers{Dir: filepath.Join(r.dir, StagePath("s"))}.Upper()
	r.check(errors.Join(os.WriteFile(upper+"/big", make([]byte, 1<<20), 0o644), os.Symlink(r.dir, upper+"/out"), syscall.Mkfifo(upper+"/pipe", 0o644)))
	if size, err := r.Size(t.Context(), "s"); size < 1<<20 || size > 2<<20 {
		t.Errorf("its size is %d, %v", size, err)
	}
	if entries, err := r.ReadDir(t.Context(), "s", ""); len(entries) != 3 {
		t.Errorf("it holds %v, %v", entries, err)
	}
	for _, folder := range []string{"out/", "pipe", ".."} {
		if entries, err := r.ReadDir(t.Context(), "s", folder); err == nil {
			t.Errorf("%s was read: %v", folder, entries)
		}
	}
	r.check(r.Discard(t.Context(), []string{"s"}))
	stage.Old = true
	if _, err := r.Open(context.Background(), stage); !errors.Is(err, ErrLost) {
		t.Errorf("opening it after it has gone gives %v", err)
	}
}

func FuzzListing(f *testing.F) {
	f.Add(listing{{mode: fs.ModeDir}, {path: "a", mode: fs.ModeDir}, {path: "a/b", size: 3, modTime: -1, version: 1 << 63}}.encode())
	f.Add(listing{{mode: fs.ModeDir}, {path: "a", mode: fs.ModeSymlink}, {path: "a/b"}}.encode())
	f.Add(listing{{mode: fs.ModeDir}, {path: "..", mode: fs.ModeDir}}.encode())
	f.Fuzz(func(t *testing.T, data []byte) {
		l, err := decodeListing(data)
		if err != nil {
			return
		}
		if again, err := decodeListing(l.encode()); err != nil || !slices.Equal(again, l) {
			t.Fatalf("%v came back as %v, %v", l, again, err)
		}
		if !l.isTree() {
			return
		}
		all := l.byPath()
		for _, e := range l[1:] {
			if !strings.HasPrefix(filepath.Join("/root", e.path), "/root/") || !all[parent(e.path)].mode.IsDir() {
				t.Fatalf("%q passed for part of a tree", e.path)
			}
		}
	})
}
