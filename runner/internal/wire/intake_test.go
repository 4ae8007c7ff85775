package wire

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/hashicorp/yamux"
)

// A link is the supervisor's end of a stream whose guest is the test.
type link struct {
	*testing.T
	*Intake
	session *yamux.Session
	raw     net.Conn
}

func withLink(t *testing.T, test func(link)) {
	ours, theirs := net.Pipe()
	in := NewIntake(ours)
	session, _ := yamux.Client(WholeFrames(in), MuxConfig())
	defer session.Close()
	test(link{t, in, session, theirs})
}

func (l link) guest() *yamux.Session {
	guest, _ := yamux.Server(l.raw, MuxConfig())
	l.Cleanup(func() { guest.Close() })
	return guest
}

// call opens a stream from the guest, and returns both ends.
func (l link) call(guest *yamux.Session) (theirs *yamux.Stream, ours *Conn) {
	theirs, err := guest.OpenStream()
	if err != nil {
		l.Fatal(err)
	}
	stream, err := l.session.AcceptStream()
	if err != nil {
		l.Fatal(err)
	}
	return theirs, l.Accepted(stream)
}

func header(kind byte, flags uint16, id, length uint32) []byte {
	be := binary.BigEndian
	return be.AppendUint32(be.AppendUint32(be.AppendUint16([]byte{0, kind}, flags), id), length)
}

func TestGarbageCutsAGuestOff(t *testing.T) {
	for name, garbage := range map[string][]byte{
		"text":                     []byte("this is not a frame at all"),
		"an unknown type":          header(9, 0, 0, 0),
		"a ping":                   header(muxPing, muxOpen, 0, 1),
		"the supervisor's stream":  header(muxWindow, muxOpen, 1, 0),
		"a stream that was opened": append(header(muxWindow, muxOpen|muxReset, 2, 0), header(muxWindow, muxOpen, 2, 0)...),
	} {
		withLink(t, func(l link) {
			_, _ = l.raw.Write(garbage)
			if <-l.session.CloseChan(); l.Fault() == nil {
				t.Errorf("%s is no fault", name)
			}
		})
	}
}

func TestAGuestIsHeldBackAndThenCutOff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ours, theirs := net.Pipe()
		in := NewIntake(ours)
		defer in.Close()
		go func() {
			_, err := theirs.Write(header(muxData, muxOpen, 2, 1<<30))
			for data := make([]byte, chunkSize); err == nil; {
				_, err = theirs.Write(data)
			}
		}()
		const taken = 1 << 20
		time.AfterFunc(stall-time.Second, func() {
			in.mu.Lock()
			defer in.mu.Unlock()
			in.add(in.streams[2], -taken)
		})
		began := time.Now()
		n, err := io.Copy(io.Discard, in)
		if n < mostUnread+taken-chunkSize || n > mostUnread+taken+chunkSize || time.Since(began) != 2*stall-time.Second {
			t.Errorf("%d bytes came in %v", n, time.Since(began))
		}
		if err == nil || !errors.Is(in.Fault(), err) || !strings.Contains(err.Error(), "64 MiB") {
			t.Errorf("it ended with %v, and the fault is %v", err, in.Fault())
		}
	})
}

func TestOpenCallsShareOneBound(t *testing.T) {
	withLink(t, func(l link) {
		guest := l.guest()
		send := func(body string) (*Conn, error) {
			theirs, ours := l.call(guest)
			go func() { _ = OverStream(theirs).SendFrame(Frame{Value, []byte(body)}) }()
			_, err := ours.Next()
			return ours, err
		}
		commas, err := send(strings.Repeat(`"",`, 1<<20))
		if commas.Close(); !errors.Is(err, errHeld) {
			t.Errorf("a million words gave %v", err)
		}
		large := strings.Repeat("a", FromGuest)
		var open *Conn
		for range mostHeld / FromGuest {
			if open, err = send(large); err != nil {
				t.Fatal(err)
			}
		}
		if _, err := send(large); !errors.Is(err, errHeld) {
			t.Errorf("one more gave %v", err)
		}
		if _, err := send("a small one"); err != nil {
			t.Error(err)
		}
		open.Close()
		if _, err := send(large); err != nil {
			t.Error(err)
		}
	})
}

func TestAClosedCallCountsForNothing(t *testing.T) {
	withLink(t, func(l link) {
		guest := l.guest()
		for i := range 2 * crowd {
			theirs, ours := l.call(guest)
			conn := OverStream(theirs)
			if err := errors.Join(conn.Send(strings.Repeat("a", 10_000)), conn.SendFrame(Frame{Data, make([]byte, 10_000)})); err != nil {
				t.Fatal(err)
			}
			if _, err := ours.Next(); err != nil {
				t.Fatal(err)
			}
			ends := []*Conn{conn, ours}
			ends[i%2].Close()
			ends[1-i%2].Close()
		}
		// The answer comes after all that the guest has sent.
		if _, err := l.session.Ping(); err != nil {
			t.Fatal(err)
		}
		l.mu.Lock()
		defer l.mu.Unlock()
		if len(l.streams) != 0 || l.unread != 0 || l.held != 0 {
			t.Errorf("%d streams are left, with %d bytes unread and %d held", len(l.streams), l.unread, l.held)
		}
	})
}

func TestABatchOfLaunchesIsBounded(t *testing.T) {
	if _, err := decodeLaunches([]byte("[{}" + strings.Repeat(",{}", 1<<20) + "]")); err == nil {
		t.Error("a million were taken")
	}
}

// An intake passes on what it is given, and counts the same in whatever pieces that comes.
func FuzzIntake(f *testing.F) {
	f.Add(bytes.Join([][]byte{header(muxData, muxOpen, 2, 2), []byte("hi"), header(muxWindow, muxEnd, 2, 9), header(muxPing, 0, 0, 1)}, nil))
	f.Fuzz(func(t *testing.T, data []byte) {
		data = data[:min(len(data), 64<<10)]
		count := func(from io.Reader) (unread int, fault bool) {
			in := NewIntake(struct {
				io.Reader
				io.WriteCloser
			}{Reader: from})
			got, err := io.ReadAll(in)
			if !bytes.HasPrefix(data, got) || err == nil && len(got) != len(data) {
				t.Fatalf("%q became %q", data, got)
			}
			return in.unread, err != nil
		}
		whole, wholeFault := count(bytes.NewReader(data))
		if pieces, fault := count(iotest.OneByteReader(bytes.NewReader(data))); pieces != whole || fault != wholeFault {
			t.Errorf("it counts %d whole, and %d by the byte", whole, pieces)
		}
	})
}

func FuzzTunnel(f *testing.F) {
	f.Add([]byte("\x07\x00\x00\x00\x02ok\x07\x00\x00\x00\x00"))
	f.Fuzz(func(t *testing.T, data []byte) {
		raw, near := net.Pipe()
		tunnel := New(near, FromGuest).Tunnel()
		defer tunnel.Close()
		go func() {
			_, _ = raw.Write(data)
			raw.Close()
		}()
		got, _ := io.ReadAll(tunnel)
		if want, err := io.ReadAll(New(&tape{*bytes.NewBuffer(data)}, len(data)).Data()); err == nil && !bytes.Equal(got, want) {
			t.Errorf("a tunnel reads %q, where a file would be %q", got, want)
		}
	})
}
