package store

import (
	"encoding/json"
	"strings"
	"testing"
)

// A name has one spelling, so that no two can pass for each other.
func FuzzNames(f *testing.F) {
	for _, text := range []string{"t1", "p20", Sum(nil).String(), exported{task: 1}.statement()} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var task TaskID
		var proposal ProposalID
		var digest Digest
		if task.UnmarshalText([]byte(text)) == nil && task.String() != text ||
			proposal.UnmarshalText([]byte(text)) == nil && proposal.String() != text ||
			digest.UnmarshalText([]byte(text)) == nil && !digest.IsZero() && !strings.EqualFold(digest.String(), text) {
			t.Errorf("%q reads as %q, %q and %q", text, task, proposal, digest)
		}
		if e, ok := parseExported(text); ok && len(strings.Fields(text)) > 7 {
			t.Errorf("%q reads as %+v", text, e)
		}
	})
}

func FuzzRecord(f *testing.F) {
	for name := range eventTypes() {
		f.Add([]byte(`{"seq": 1, "task": "t1", "type": "` + name + `", "event": {"text": "\udcff", "subject": ["a"]}}`))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var record, again Record
		if json.Unmarshal(data, &record) != nil {
			return
		}
		if written, err := json.Marshal(record); err == nil {
			if err := json.Unmarshal(written, &again); err != nil || again.Seq != record.Seq || again.Type != record.Type {
				t.Errorf("%s was written as %s: %v", data, written, err)
			}
		}
	})
}
