package cli

import (
	"context"
	"encoding/json"
	"io"

	"agentgate/store"
)

// A shownRecord is a record as JSON gives it.
type shownRecord struct {
	store.Record
	// Policy is the digest of the policy that was in force.
	Policy store.Digest `json:"policy,omitzero"`
}

// recordLines writes records as lines of JSON.
type recordLines struct {
	encoder  *json.Encoder
	policies *store.Policies
}

func newRecordLines(w io.Writer, journal store.Reader) *recordLines {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return &recordLines{encoder, store.PoliciesOf(journal)}
}

func (l *recordLines) write(ctx context.Context, r store.Record) error {
	policy, err := l.policies.At(ctx, r)
	if err != nil {
		return err
	}
	r.Event = eventWithLists(r.Event)
	return l.encoder.Encode(shownRecord{r, policy})
}

// pass takes note of a record that is not written.
func (l *recordLines) pass(ctx context.Context, r store.Record) error {
	_, err := l.policies.At(ctx, r)
	return err
}
