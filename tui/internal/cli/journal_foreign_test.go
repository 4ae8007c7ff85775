package cli

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"

	"agentgate/store"
	"agentgate/tui/internal/safe"
)

func sure[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// spoil overwrites a share of a value's parts, but none that a journal would refuse it for.
func spoil(v reflect.Value, random *rand.Rand, share float64) {
	switch v.Interface().(type) {
	case store.ProposalID, store.Kind, store.ProposalState, store.TaskState, store.Digest:
		return
	}
	hit := random.Float64() < share
	switch kind := v.Kind(); {
	case kind == reflect.Struct:
		for i := range v.NumField() {
			if v.Field(i).CanSet() {
				spoil(v.Field(i), random, share)
			}
		}
	case kind == reflect.String && hit:
		v.SetString([]string{"", hostile, hostile}[random.IntN(3)])
	case v.CanInt() && hit:
		v.SetInt([]int64{0, -1, 1000, math.MinInt64, math.MaxInt64}[random.IntN(5)])
	case (kind == reflect.Slice || kind == reflect.Pointer) && hit && random.IntN(3) == 0:
		v.SetZero()
	case kind == reflect.Slice && v.Len() < 100:
		for i := range v.Len() {
			spoil(v.Index(i), random, share)
		}
	case kind == reflect.Pointer && !v.IsNil():
		spoil(v.Elem(), random, share)
	}
}

// spoiltExport signs the frozen sample's task, which has every event, after spoiling it.
func spoiltExport(t *testing.T, seed uint64) string {
	packed := sure(os.ReadFile("../../../store/testdata/v1-t1.journal.gz"))
	sample := sure(store.OpenExport(t.Context(), sure(gzip.NewReader(bytes.NewReader(packed))), store.Identities{}))
	defer sample.Close()
	journal := sure(store.Open(t.TempDir()))
	defer journal.Close()
	for _, text := range []string{"a\n", "b\n"} {
		if _, _, err := journal.Put(strings.NewReader(text)); err != nil {
			t.Fatal(err)
		}
	}
	random, digests := rand.New(rand.NewPCG(seed, 8)), map[store.ProposalID]store.Digest{}
	for _, r := range sure(sample.Records(t.Context(), store.RecordQuery{})) {
		v := reflect.New(reflect.TypeOf(r.Event)).Elem()
		v.Set(reflect.ValueOf(r.Event))
		spoil(v, random, float64(1+seed%4)/5)
		switch e := v.Addr().Interface().(type) {
		case *store.Created:
			e.Project = "/p"
		case *store.Proposed:
			e.Digest = e.Request.Sum(1)
			digests[e.Proposal] = e.Digest
		case *store.Decision:
			e.Digest = digests[e.Proposal]
		case *store.Removed:
			continue
		}
		if err := journal.Append(1, store.Operator(hostile), v.Interface().(store.Event)); err != nil && !errors.Is(err, store.ErrRefused) {
			t.Fatal(err)
		}
	}
	var export bytes.Buffer
	path := filepath.Join(t.TempDir(), "spoilt.journal")
	if err := errors.Join(store.Export(t.Context(), &export, journal, 0), os.WriteFile(path, export.Bytes(), 0o600)); err != nil {
		t.Fatal(err)
	}
	return path
}

// Anybody can sign an export, so a signature says nothing of what its events hold.
func FuzzASignedExport(f *testing.F) {
	for seed := range uint64(4) {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, seed uint64) {
		tr, path := newTrial(t), spoiltExport(t, seed)
		if code := tr.command(t, "verify", "--journal", path); code != 0 {
			t.Fatalf("exit %d: %s", code, &tr.errors)
		}
		for _, command := range []string{
			"log --grep x", "log", "replay", "summary", "blame /p/l", "export --format markdown", "export t1 --format asciicast",
			"policy suggest t1", "policy simulate t1",
		} {
			tr.command(t, append(strings.Fields(command), "--journal", path)...)
			text := tr.out.String() + tr.errors.String()
			for line := range strings.Lines(text) {
				// A cast is JSON, for a player.
				if !strings.Contains(command, "asciicast") && safe.Block(line) != line || strings.HasPrefix(line, "forged") || strings.HasPrefix(line, "hint: usage") {
					t.Errorf("%s: %q", command, line)
				}
			}
		}
	})
}

func TestAForeignContentIsBounded(t *testing.T) {
	for size, want := range map[int]error{4: nil, 5: errTooLarge} {
		_, err := io.ReadAll(&boundedContent{io.NopCloser(iotest.OneByteReader(bytes.NewReader(make([]byte, size)))), 4})
		if !errors.Is(err, want) {
			t.Errorf("%d bytes: %v", size, err)
		}
	}
}
