package land

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"maps"
	"os/exec"
	"path"
	"slices"
	"strings"

	"agentgate/store"
)

// The modes that git has.
const (
	gitFile       = "100644"
	gitExecutable = "100755"
	gitLink       = "120000"
	gitSubmodule  = "160000"
)

// blobs presents a repository's objects as stored content, so that the planner
// can merge them. An entry's digest is that of the object's id, a link's target
// is the id itself, and sizes are left out.
type blobs struct {
	repository repository
	ids        map[store.Digest]string
}

func newBlobs(r repository) blobs { return blobs{r, map[store.Digest]string{}} }

func (b blobs) name(id string) store.Digest {
	d := store.Sum([]byte(id))
	b.ids[d] = id
	return d
}

// entry returns the entry for an object with one of git's modes.
func (b blobs) entry(mode, id string) store.Entry {
	switch mode {
	case gitFile:
		return store.Entry{Content: b.name(id), Mode: 0o644}
	case gitExecutable:
		return store.Entry{Content: b.name(id), Mode: 0o755}
	case gitLink:
		return store.Entry{Link: store.Text(id)}
	}
	return store.Entry{}
}

// object is the reverse of entry.
func (b blobs) object(e store.Entry) (mode, id string) {
	switch {
	case e.IsLink():
		return gitLink, string(e.Link)
	case e.Mode&0o100 != 0:
		return gitExecutable, b.ids[e.Content]
	}
	return gitFile, b.ids[e.Content]
}

func (b blobs) Put(r io.Reader) (store.Digest, int64, error) {
	id, err := b.repository.run(r, "hash-object", "-w", "--no-filters", "--stdin")
	return b.name(id), 0, err
}

func (b blobs) Content(_ context.Context, d store.Digest) (io.ReadCloser, error) {
	cmd := b.repository.command("cat-file", "blob", b.ids[d])
	out, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	return blobReader{out, cmd}, cmd.Start()
}

type blobReader struct {
	out io.ReadCloser
	cmd *exec.Cmd
}

func (r blobReader) Read(b []byte) (int, error) {
	n, err := r.out.Read(b)
	if err == io.EOF {
		if err := r.cmd.Wait(); err != nil {
			return n, fmt.Errorf("git cannot read an object: %w", err)
		}
	}
	return n, err
}

func (r blobReader) Close() error {
	r.out.Close()
	_ = r.cmd.Wait() // it ended already, or does now that its pipe is closed
	return nil
}

// An index is one of git's indexes as a view.
type index struct {
	blobs
	spots   map[string]spot
	folders map[string]pathSet
	// submodules are also in spots.
	submodules pathSet
}

// readIndex reads r's index, which may be a temporary one.
func (b blobs) readIndex(r repository) (*index, error) {
	out, err := r.run(nil, "ls-files", "--stage", "-z")
	x := &index{b, map[string]spot{}, map[string]pathSet{}, pathSet{}}
	for _, line := range fields(out) {
		facts, p, _ := strings.Cut(line, "\t")
		mode, rest, _ := strings.Cut(facts, " ")
		id, stage, _ := strings.Cut(rest, " ")
		switch {
		case stage != "0":
			x.spots[p] = spot{odd: "in an unresolved conflict"}
		case mode == gitSubmodule:
			x.spots[p], x.submodules[p] = spot{odd: "a submodule"}, true
		default:
			x.spots[p] = spot{entry: b.entry(mode, id)}
		}
		for ; p != "."; p = path.Dir(p) {
			if x.folders[path.Dir(p)] == nil {
				x.folders[path.Dir(p)] = pathSet{}
			}
			x.folders[path.Dir(p)][p] = true
		}
	}
	return x, err
}

func (x *index) look(p string) (spot, error) {
	for parent := range parents(p) {
		if s, ok := x.spots[parent]; ok {
			return spot{blocker: parent, viaLink: s.entry.IsLink()}, nil
		}
	}
	s := x.spots[p]
	s.folder = x.folders[p] != nil
	return s, nil
}

func (x *index) open(ctx context.Context, _ string, e store.Entry) (io.ReadCloser, error) {
	return x.Content(ctx, e.Content)
}

func (x *index) children(folder string) ([]string, error) {
	return slices.Sorted(maps.Keys(x.folders[folder])), nil
}

// writeIndex carries out steps in r's index, all at once.
func (b blobs) writeIndex(r repository, steps []store.Step) error {
	var removals, writes bytes.Buffer
	for _, step := range steps {
		if mode, id := b.object(step.To); step.To.Exists() {
			fmt.Fprintf(&writes, "%s %s\t%s\x00", mode, id, step.Path)
		} else {
			_, id := b.object(step.From)
			fmt.Fprintf(&removals, "0 %s\t%s\x00", id, step.Path)
		}
	}
	_, err := r.run(io.MultiReader(&removals, &writes), "update-index", "-z", "--index-info")
	return err
}
