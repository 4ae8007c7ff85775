package depot

import (
	"bufio"
	"bytes"
	"compress/flate"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"agentgate/runner"
	"agentgate/runner/internal/wire"
	"agentgate/store"
)

// A Hold asks for a copy of a tree, which stays as it is until its stage is
// discarded or its slot is given another.
type Hold struct {
	Stage Stage
	Slot  string
	// Lineage is shared by the trees that are likely to share files.
	Lineage string
	Source  *Source
	// Progress is often told how many bytes are sent, and of how many. It may be nil.
	Progress func(sent, total int64)
}

// Hold sends what the depot lacks of a tree, and returns the copy's path there.
func (c *Client) Hold(ctx context.Context, h Hold) (string, error) {
	want := h.Source.listing
	conn, err := c.call(ctx, opHold, holdRequest{
		Stage: h.Stage.Name, Slot: h.Slot, Owner: h.Stage.Owner, Entries: len(want), Compressed: c.compress,
		Lineage: store.Sum([]byte(h.Stage.Owner.String() + " " + h.Lineage)).Short(), Listing: store.Sum(want.encode()),
	})
	if err != nil {
		return "", err
	}
	defer conn.Close()
	var reply holdReply
	if err := conn.Receive(&reply); err != nil || reply.Path != "" {
		return reply.Path, err
	}
	if err := sendBuckets(conn, want, reply.Buckets); err != nil {
		return "", err
	}
	lacking, err := receiveLacking(conn, want)
	if err == nil {
		err = c.sendFiles(conn, h, lacking)
	}
	if err == nil {
		err = conn.Receive(&reply)
	}
	return reply.Path, err
}

// sendBuckets says which buckets differ from the keeper's, and sends their entries.
func sendBuckets(conn *wire.Conn, want listing, theirs []uint64) error {
	if len(theirs) != buckets {
		return errListing
	}
	differ := make([]bool, buckets)
	for b, ours := range want.digests() {
		differ[b] = ours != theirs[b]
	}
	if err := conn.Send(differ); err != nil {
		return err
	}
	return conn.SendData(bytes.NewReader(want.in(differ, true).encode()))
}

// receiveLacking reads a bit for each entry, so the keeper can ask only for what was listed.
func receiveLacking(conn *wire.Conn, want listing) (lacking listing, err error) {
	size := (len(want) + 7) / 8
	bits, err := io.ReadAll(io.LimitReader(conn.Data(), int64(size)+1))
	if err != nil {
		return nil, err
	} else if len(bits) != size {
		return nil, errListing
	}
	for i, e := range want {
		if bits[i/8]&(1<<(i%8)) != 0 {
			lacking = append(lacking, e)
		}
	}
	return lacking, nil
}

// sendFiles sends the length and the content of each file or link, as one stream.
func (c *Client) sendFiles(conn *wire.Conn, h Hold, files listing) error {
	var sent, total int64
	for _, e := range files {
		total += e.size
	}
	frames := bufio.NewWriterSize(conn.Writer(wire.Data), 64<<10)
	out, finish := frames, func() error { return nil }
	if c.compress {
		deflater, _ := flate.NewWriter(frames, flate.BestSpeed) // the level is valid
		out, finish = bufio.NewWriterSize(deflater, 64<<10), deflater.Close
	}
	tell := func(bytes int64) {
		if sent += bytes; h.Progress != nil {
			h.Progress(sent, total)
		}
	}
	for _, e := range files {
		if err := h.Source.send(out, e, tell); err != nil {
			return err
		}
	}
	if err := errors.Join(out.Flush(), finish(), frames.Flush()); err != nil {
		return err
	}
	return conn.SendFrame(wire.Frame{Kind: wire.Data})
}

func (s *Source) send(out *bufio.Writer, e entry, sent func(bytes int64)) error {
	name := filepath.Join(s.root, e.path)
	content, size, err := s.open(name, e)
	if err != nil {
		return unsent(name, err)
	}
	defer content.Close()
	if _, err := out.Write(binary.AppendUvarint(nil, uint64(size))); err != nil {
		return err
	}
	const step = 1 << 20
	for size > 0 && err == nil {
		var copied int64
		copied, err = io.CopyN(out, content, min(size, step))
		size -= copied
		sent(copied)
	}
	if errors.Is(err, io.EOF) {
		return unsent(name, errors.New("it shrank while it was read"))
	}
	return err
}

func (s *Source) open(name string, e entry) (content io.ReadCloser, size int64, err error) {
	switch {
	case slices.Contains(s.blank, name):
		return io.NopCloser(bytes.NewReader(nil)), 0, nil
	case e.mode&fs.ModeSymlink != 0:
		target, err := os.Readlink(name)
		return io.NopCloser(bytes.NewReader([]byte(target))), int64(len(target)), err
	}
	f, err := os.OpenFile(name, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, 0, err
	}
	info, err := f.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = fmt.Errorf("it has become a %v", info.Mode().Type())
	}
	if err != nil {
		f.Close()
		return nil, 0, err
	}
	return f, info.Size(), nil
}

func unsent(name string, why error) error {
	return runner.NotStarted.Errorf("cannot send %s to the engine: %v", name, why).WithHint("try again once nothing is changing it")
}
