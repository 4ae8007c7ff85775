package depot

import (
	"bufio"
	"bytes"
	"compress/flate"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"agentgate/runner/internal/wire"
	"agentgate/store"
)

// hold is the keeper's side of [Client.Hold].
func (s *shelves) hold(conn *wire.Conn, r holdRequest) (holdReply, error) {
	s.mu.Lock()
	l := s.lineage(r.Lineage)
	l.users++
	s.mu.Unlock()
	l.turn.Lock()
	defer func() {
		l.turn.Unlock()
		s.mu.Lock()
		defer s.mu.Unlock()
		l.users--
	}()
	t, latest, ready := s.choose(l, r.Listing)
	var err error
	if !ready {
		if t, err = s.receive(conn, r, t, latest); t == nil {
			return holdReply{}, err
		}
	}
	// Even a copy that was cut short is kept, for the next try to go on from.
	s.mu.Lock()
	defer s.mu.Unlock()
	t.Lineage, t.Boot, t.Used = r.Lineage, s.boot, time.Now()
	l.trees = slices.Insert(slices.DeleteFunc(l.trees, func(other *tree) bool { return other == t }), 0, t)
	if err = errors.Join(err, t.writeLabel()); err == nil {
		err = s.link(r.Stage, r.Slot, t)
	}
	return holdReply{Path: t.path()}, err
}

// choose returns a tree that already has a listing. Failing that, it takes out
// of the lineage one that no stage holds, and returns a held one that is later.
// Either may be nil.
func (s *shelves) choose(l *lineage, listing store.Digest) (t, latest *tree, ready bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, t := range l.trees {
		if t.Listing == listing && (t.Boot == s.boot || t.listing(s.boot) != nil) {
			return t, nil, true
		}
	}
	for i, t := range l.trees {
		if !s.isHeld(t) {
			l.trees = slices.Delete(l.trees, i, i+1)
			return t, latest, false
		} else if latest == nil {
			latest = t
		}
	}
	return nil, latest, false
}

// link needs s.mu.
func (s *shelves) link(stage, slot string, t *tree) error {
	link := s.holdLink(stage, slot)
	_ = os.Remove(link) // if it stays, Symlink says so
	if err := os.Symlink(filepath.Base(t.dir), link); err != nil {
		return err
	}
	s.holds[stage][slot] = t
	return nil
}

// receive makes a spare, or else a new tree, match the client's. With an error
// it may still return the tree, whose list is then true to what has arrived.
func (s *shelves) receive(conn *wire.Conn, r holdRequest, spare, latest *tree) (*tree, error) {
	b := builder{tree: spare, donor: latest, owner: r.Owner}
	have, known := spare.listing(s.boot), latest.listing(s.boot)
	if b.have, b.shared = have.byPath(), known.byPath(); known == nil {
		known = have
	}
	if have == nil {
		if spare != nil {
			_ = s.delete(spare.dir) // the next keeper tries again
		}
		dir, err := os.MkdirTemp(filepath.Join(s.dir, "trees"), "t")
		if err != nil {
			return nil, err
		}
		b.tree = &tree{dir: dir}
	}
	want, err := receiveBuckets(conn, known, r.Listing)
	if err == nil {
		err = b.receive(conn, want, r.Compressed)
	}
	if listErr := b.writeList(); listErr != nil || b.lostTrack {
		return nil, errors.Join(err, listErr, s.delete(b.dir))
	}
	return b.tree, err
}

// receiveBuckets learns the client's listing from how it differs from a known one.
func receiveBuckets(conn *wire.Conn, known listing, digest store.Digest) (listing, error) {
	var differ []bool
	if err := conn.Send(holdReply{Buckets: known.digests()}); err != nil {
		return nil, err
	}
	if err := conn.Receive(&differ); err != nil {
		return nil, err
	}
	theirs, err := receiveListing(conn)
	if err != nil {
		return nil, err
	} else if len(differ) != buckets {
		return nil, errListing
	}
	want := append(known.in(differ, false), theirs...).sorted()
	if store.Sum(want.encode()) != digest || !want.isTree() {
		return nil, errListing
	}
	return want, nil
}

func (b *builder) receive(conn *wire.Conn, want listing, compressed bool) error {
	lacking := make([]byte, (len(want)+7)/8)
	for i, e := range want {
		if b.lacks(e) {
			lacking[i/8] |= 1 << (i % 8)
		}
	}
	if err := conn.SendData(bytes.NewReader(lacking)); err != nil {
		return err
	}
	data := conn.Data()
	content := data
	if compressed {
		content = flate.NewReader(data)
	}
	err := b.build(want, bufio.NewReaderSize(content, 64<<10))
	// The client reads the answer only once it has sent everything.
	_, drainErr := io.Copy(io.Discard, data)
	return errors.Join(err, drainErr)
}
