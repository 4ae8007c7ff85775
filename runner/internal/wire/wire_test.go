package wire

import (
	"bytes"
	"errors"
	"io"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/yamux"

	"agentgate/store"
)

type tape struct{ bytes.Buffer }

func (*tape) Close() error { return nil }

func TestDataArrivesWhole(t *testing.T) {
	want := bytes.Repeat([]byte("\x00\xffabc"), 100_000)
	conn := New(&tape{}, FromGuest)
	if err := conn.SendData(bytes.NewReader(want)); err != nil {
		t.Fatal(err)
	}
	if got, err := io.ReadAll(conn.Data()); err != nil || !bytes.Equal(got, want) {
		t.Fatalf("got %d bytes and %v, want %d bytes", len(got), err, len(want))
	}
}

func TestCutDataIsAnError(t *testing.T) {
	whole := &tape{}
	if err := New(whole, FromGuest).SendData(strings.NewReader("content")); err != nil {
		t.Fatal(err)
	}
	for size := range whole.Len() {
		cut := &tape{*bytes.NewBuffer(whole.Bytes()[:size])}
		if _, err := io.ReadAll(New(cut, FromGuest).Data()); !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Errorf("cut at %d: got %v", size, err)
		}
	}
}

func TestLargeFrameIsRefusedUnread(t *testing.T) {
	stream := &tape{*bytes.NewBufferString("\x01\xff\xff\xff\xff")}
	if _, err := New(stream, FromGuest).Next(); err == nil || !strings.Contains(err.Error(), "past the fixed limit") {
		t.Fatalf("got %v", err)
	}
}

func TestFailureReachesTheCaller(t *testing.T) {
	conn := New(&tape{}, FromGuest)
	sent := RemoteError{Code: "stale", Message: "caf\xe9", Hint: "again"}
	if err := conn.Fail(sent); err != nil {
		t.Fatal(err)
	}
	if got, ok := errors.AsType[*RemoteError](conn.Receive(&None{})); !ok || *got != sent {
		t.Fatalf("got %+v", got)
	}
}

// A guest's bytes may be anything. They end in an exit or an error, and yield
// no more output than came in.
func FuzzOutput(f *testing.F) {
	seed := &tape{}
	conn := New(seed, FromGuest)
	if err := errors.Join(conn.SendFrame(Frame{Stdout, []byte("out")}), conn.SendLaunches([]store.Launch{{}}), conn.Send(Exit{Code: 3})); err != nil {
		f.Fatal(err)
	}
	f.Add(seed.Bytes())
	f.Fuzz(func(t *testing.T, data []byte) {
		var out bytes.Buffer
		_, err := New(&tape{*bytes.NewBuffer(data)}, 1<<16).Output(&out, &out, func([]store.Launch) {})
		if errors.Is(err, io.EOF) || out.Len() > len(data) {
			t.Fatalf("got %d bytes from %d, and %v", out.Len(), len(data), err)
		}
	})
}

func tunnels(t *testing.T) (a, b *Tunnel) {
	left, right := net.Pipe()
	a, b = New(left, FromGuest).Tunnel(), New(right, FromGuest).Tunnel()
	t.Cleanup(func() { a.Close(); b.Close() })
	return a, b
}

func TestATunnelTellsAHalfCloseFromAHangUp(t *testing.T) {
	a, b := tunnels(t)
	go func() {
		_, _ = a.Write([]byte("question"))
		_ = a.CloseWrite()
	}()
	if got, err := io.ReadAll(b); string(got) != "question" || err != nil {
		t.Fatalf("got %q, %v", got, err)
	}
	go func() {
		_, _ = b.Write([]byte("answer"))
		b.Close()
	}()
	if got, err := io.ReadAll(a); string(got) != "answer" || err != nil {
		t.Fatalf("got %q, %v", got, err)
	}
	if _, err := a.Write([]byte("more")); !errors.Is(err, net.ErrClosed) {
		t.Errorf("a write after the hang-up gave %v", err)
	}
}

func TestADeadlineWithinAFrameLosesNothing(t *testing.T) {
	raw, right := net.Pipe()
	tunnel := New(right, FromGuest).Tunnel()
	defer tunnel.Close()
	go func() {
		_, _ = raw.Write([]byte{byte(Data), 0, 0})
		_ = tunnel.SetReadDeadline(time.Unix(1, 0))
	}()
	if _, err := tunnel.Read(make([]byte, 1)); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Fatalf("the read gave %v", err)
	}
	_ = tunnel.SetReadDeadline(time.Time{})
	go func() {
		_, _ = raw.Write([]byte("\x00\x02ok"))
		raw.Close()
	}()
	if got, err := io.ReadAll(tunnel); string(got) != "ok" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestWholeFramesCarryBodiesOfAnyLength(t *testing.T) {
	left, right := net.Pipe()
	client, _ := yamux.Client(WholeFrames(left), MuxConfig())
	server, _ := yamux.Server(WholeFrames(right), MuxConfig())
	defer client.Close()
	defer server.Close()
	go func() {
		if stream, err := server.Accept(); err == nil {
			_, _ = io.Copy(stream, stream)
		}
	}()
	stream, err := client.Open()
	if err != nil {
		t.Fatal(err)
	}
	// Twelve such bytes look like a header.
	for _, size := range []int{1, 12, 12, 32 << 10, 32<<10 + 1, 12, 200 << 10} {
		sent, got := bytes.Repeat([]byte{1, 0, 0, 0}, size)[:size], make([]byte, size)
		_, _ = stream.Write(sent)
		if _, err := io.ReadFull(stream, got); err != nil || !bytes.Equal(got, sent) {
			t.Fatalf("%d bytes came back changed: %v", size, err)
		}
	}
}
