package feed

import (
	"maps"
	"testing"

	"agentgate/boundary/redact"
	"agentgate/store"
)

func TestEachStreamIsMaskedAcrossRecords(t *testing.T) {
	got := map[store.Stream]string{}
	r := NewRecorder(1000, func(o store.Output) {
		for _, chunk := range o.Chunks {
			got[chunk.Stream] += string(chunk.Data)
		}
	})
	r.Mask(redact.FromEnv([]string{"TOKEN=made-up-value"}))
	for _, piece := range []string{"a made-", "up-value b made"} {
		r.Add(store.Chunk{Stream: store.Stdout, Data: []byte(piece)})
		r.Add(store.Chunk{Stream: store.Stderr, Data: []byte("-")})
		r.Add(store.Chunk{Size: store.Size{Columns: 1}})
		r.Flush()
	}
	r.Close()
	if want := (map[store.Stream]string{store.Stdout: "a [redacted] b made", store.Stderr: "--", "": ""}); !maps.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
