package feed

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"agentgate/runner"
	"agentgate/store"
)

func drain(t *testing.T, v *Viewer) (output []byte, others []runner.Message) {
	t.Helper()
	for {
		m, err := v.Next(t.Context())
		if err != nil {
			t.Fatal(err)
		} else if m.Ended != nil {
			return output, others
		}
		if output = append(output, m.Stdout...); m.Stdout == nil {
			others = append(others, m)
		}
	}
}

func TestSlowViewers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const chunks = 100
		f := New(store.Size{})
		holder, onlooker := f.Join(true), f.Join(false)
		chunk, sent := bytes.Repeat([]byte("x"), 64<<10), 0
		go func() {
			for range chunks {
				f.Publish(runner.Message{Stdout: chunk})
				sent++
				f.WaitForRoom()
			}
			f.Publish(runner.Message{Ended: &store.Task{}})
		}()
		if synctest.Wait(); sent*len(chunk) > 2*Recent {
			t.Errorf("the task sent %d chunks that nobody read", sent)
		}
		if output, _ := drain(t, holder); len(output) != chunks*len(chunk) {
			t.Errorf("the task's own client got %d bytes", len(output))
		}
		output, others := drain(t, onlooker)
		if len(output) > 2*behind || len(others) != 1 || !strings.Contains(string(others[0].Notice), "skipped") {
			t.Errorf("an onlooker got %d bytes and %v", len(output), others)
		}
	})
}

func TestLateViewerLearnsTheSize(t *testing.T) {
	f := New(store.Size{Columns: 80, Rows: 24})
	f.Publish(runner.Message{Size: &store.Size{Columns: 100, Rows: 30}})
	f.Publish(runner.Message{Stdout: make([]byte, Recent)})
	v := f.Join(false)
	f.Publish(runner.Message{Ended: &store.Task{}})
	if _, others := drain(t, v); len(others) != 2 || others[0].Size.Columns != 100 || !others[1].Live {
		t.Errorf("got %+v", others)
	}
}

func TestRecorderMarksTheCut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		records := make(chan store.Output, 10)
		r := NewRecorder(5, func(o store.Output) { records <- o })
		add := func(text string) { r.Add(store.Chunk{Time: time.Now(), Stream: store.Stdout, Data: []byte(text)}) }
		add("a")
		add("bc")
		if first := <-records; first.Cut || len(first.Chunks) != 1 || string(first.Chunks[0].Data) != "abc" {
			t.Errorf("the first record is %+v", first)
		}
		add("defg")
		add("h")
		r.Close()
		if last := <-records; !last.Cut || string(last.Chunks[0].Data) != "de" || len(records) > 0 {
			t.Errorf("the last record is %+v, and %d follow", last, len(records))
		}
	})
}

func TestStreamsThatTakeTurnsStayNearTheLimit(t *testing.T) {
	const limit = 100 << 10
	stored := 0
	r := NewRecorder(limit, func(o store.Output) {
		record, _ := json.Marshal(o)
		stored += len(record)
	})
	for range limit {
		r.Add(store.Chunk{Stream: store.Stdout, Data: []byte("a")})
		r.Add(store.Chunk{Stream: store.Stderr, Data: []byte("b")})
	}
	if r.Close(); stored > 2*limit {
		t.Errorf("a limit of %d bytes let %d into the journal", limit, stored)
	}
}
