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
	l, leave := s.enter(r.Lineage)
	defer leave()
	if reply, ready, err := s.reuse(l, r); ready {
		return reply, err
	}
	l.turn.Lock()
	defer l.turn.Unlock()
	if reply, ready, err := s.reuse(l, r); ready { // the last turn may have brought it
		return reply, err
	}
	spare, latest := s.choose(l)
	t, err := s.receive(conn, r, spare, latest)
	if t == nil {
		return holdReply{}, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	// Even a copy that was cut short is kept, for the next try to go on from.
	if err = errors.Join(err, s.promote(l, t, r)); err == nil {
		err = s.link(r.Stage, r.Slot, t)
	}
	return holdReply{Path: t.path()}, err
}

// enter keeps a lineage from being pruned until leave is called.
func (s *shelves) enter(key string) (l *lineage, leave func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	l = s.lineage(key)
	l.users++
	return l, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		l.users--
	}
}

// reuse holds a tree that has the listing already, if there is one.
func (s *shelves) reuse(l *lineage, r holdRequest) (reply holdReply, ready bool, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, t := range l.trees {
		if t.Listing == r.Listing && t.isWhole(s.boot) {
			return holdReply{Path: t.path()}, true, errors.Join(s.promote(l, t, r), s.link(r.Stage, r.Slot, t))
		}
	}
	return reply, false, nil
}

// promote makes a tree the latest of its lineage. It needs s.mu.
func (s *shelves) promote(l *lineage, t *tree, r holdRequest) error {
	t.Lineage, t.Boot, t.Used = r.Lineage, s.boot, time.Now()
	l.trees = slices.Insert(slices.DeleteFunc(l.trees, func(other *tree) bool { return other == t }), 0, t)
	return t.writeLabel()
}

// choose takes out of the lineage a tree that no stage holds, and returns a copy
// of what is known of a held one that is later. Either may be nil.
func (s *shelves) choose(l *lineage) (spare, latest *tree) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for i, t := range l.trees {
		if !s.isHeld(t) {
			l.trees = slices.Delete(l.trees, i, i+1)
			return t, latest
		} else if latest == nil {
			latest = new(*t)
		}
	}
	return nil, latest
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
		var err error
		if b.tree, err = s.newTree(); err != nil {
			return nil, err
		}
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
