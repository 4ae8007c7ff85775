package ship

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"agentgate/store"
)

// listen serves each connection to a port of loopback, and returns its address.
func (r *rig) listen(serve func(net.Conn)) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	r.check(err)
	r.Cleanup(func() { listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() {
				defer conn.Close()
				serve(conn)
			}()
		}
	}()
	return listener.Addr().String()
}

var rfc5424 = regexp.MustCompile(`^<1(?:08|09|10)>1 \d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}Z [!-~]+ agentgate - [a-z]+ - (\{.*\})$`)

func (r *rig) readCounted(conn net.Conn, in *inbox) {
	for reader := bufio.NewReader(conn); ; {
		var size int
		if _, err := fmt.Fscanf(reader, "%d ", &size); err != nil {
			return
		}
		line := make([]byte, size)
		if _, err := io.ReadFull(reader, line); err != nil {
			return
		}
		var m got
		if match := rfc5424.FindSubmatch(line); match == nil || json.Unmarshal(match[1], &m) != nil {
			r.Errorf("not a message: %s", line)
		}
		in.put(m)
	}
}

// Each of these lets a write succeed.
func TestSyslogIsNotDeliveredUntilItIsRead(t *testing.T) {
	for name, fault := range map[string]func(net.Conn){
		"hangs up at once": func(net.Conn) {},
		"dies halfway":     func(conn net.Conn) { _, _ = conn.Read(make([]byte, 100)) },
		"speaks HTTP": func(conn net.Conn) {
			_, _ = io.WriteString(conn, "HTTP/1.1 400 Bad Request\r\n\r\n")
			_, _ = io.Copy(io.Discard, conn)
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			var in inbox
			var tries atomic.Int64
			r.notices(20)
			r.start("syslog: tcp://" + r.listen(func(conn net.Conn) {
				if tries.Add(1) <= 5 {
					fault(conn)
				} else {
					r.readCounted(conn, &in)
				}
			}))
			r.awaitDelivery()
			r.expect(in.take(), 1, 21)
		})
	}
}

func TestAReceiverThatNeverReadsHoldsUpNothing(t *testing.T) {
	r := newRig(t)
	r.pace.answer = time.Hour
	reached := make(chan bool, 10)
	address := r.listen(func(net.Conn) {
		reached <- true
		<-t.Context().Done()
	})
	r.start("syslog: tcp://" + address)
	<-reached
	r.notices(100)
	if state := r.state(); state.Through != 0 || state.Behind != 101 {
		t.Errorf("the state is %+v", state)
	}
	r.write(FileName, "")
	r.check(r.shipper.Reload())

	r.pace.answer = 20 * time.Millisecond
	r.start("syslog: tcp://" + address)
	r.awaitFailure("did not take a batch")
}

func TestALongRecordKeepsItsFields(t *testing.T) {
	long := store.Text(strings.Repeat("é\x1b\xff<", 5000))
	steps := make([]store.Step, 150)
	for i := range steps {
		steps[i] = store.Step{Path: long[:500], To: store.Entry{Content: firstPolicy}}
	}
	m := message{Host: strings.Repeat("h", 64), Policy: firstPolicy, Record: store.Record{Seq: 9, Hash: firstPolicy, Event: store.Decision{
		Proposal: 7, State: store.Approved, Digest: firstPolicy, Reason: long, Landing: &store.Landing{Steps: steps},
	}}}
	for _, room := range []int{leastMessage, 2048, 8000, 30_000} {
		line, err := (&syslog{receiver: receiver{maxMessage: room, facility: facilityAudit}}).encode(m)
		match := rfc5424.FindSubmatch([]byte(strings.Replace(string(line), "agentgate - - -", "agentgate - decision -", 1)))
		var read struct {
			Seq   int
			Cut   bool
			Event *store.Decision
		}
		if err != nil || len(line) > room || match == nil || json.Unmarshal(match[1], &read) != nil || !read.Cut || read.Seq != 9 {
			t.Fatalf("in %d bytes: %v: %s", room, err, line)
		}
		if d := read.Event; room > leastMessage && (d == nil || d.Proposal != 7 || d.Digest != firstPolicy || !strings.HasSuffix(string(d.Reason), cutMark)) {
			t.Errorf("in %d bytes: %s", room, line)
		}
	}
}
