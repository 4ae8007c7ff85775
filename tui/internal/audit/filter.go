package audit

import (
	"reflect"
	"slices"
	"strings"
	"time"

	"agentgate/store"
	"agentgate/tui/internal/words"
)

// A Period is a stretch of time. An end that is zero is open.
type Period struct{ Since, Until time.Time }

func (p Period) holds(t time.Time) bool {
	return !t.Before(p.Since) && (p.Until.IsZero() || t.Before(p.Until))
}

// A Filter picks the records that meet all that is set in it. It must be shown
// every record in order, since a decision has the kind of its proposal.
type Filter struct {
	Period
	// Kinds holds kinds of request and types of record. One must match.
	Kinds []string
	// Text is looked for in what the record says, whatever the case.
	Text string

	proposals map[store.ProposalID]store.Kind
}

// Match reports whether r is picked. If Text is set, it also returns the lines
// that hold it and that the record's own sentence does not show.
func (f *Filter) Match(r store.Record) (lines []string, ok bool) {
	if len(f.Kinds) > 0 && !slices.Contains(f.Kinds, string(f.kindOf(r.Event))) && !slices.Contains(f.Kinds, string(r.Type)) || !f.holds(r.Time) {
		return nil, false
	}
	wanted := strings.ToLower(f.Text)
	if wanted == "" || strings.Contains(strings.ToLower(words.Record(r)), wanted) {
		return nil, true
	}
	eachText(reflect.ValueOf(r.Event), func(text string) {
		for line := range strings.Lines(text) {
			if strings.Contains(strings.ToLower(line), wanted) {
				lines = append(lines, strings.TrimRight(line, "\r\n"))
			}
		}
	})
	return slices.Compact(lines), len(lines) > 0
}

func (f *Filter) kindOf(event store.Event) store.Kind {
	switch e := event.(type) {
	case store.Judged:
		return e.Kind
	case store.Proposed:
		if f.proposals == nil {
			f.proposals = map[store.ProposalID]store.Kind{}
		}
		f.proposals[e.Proposal] = e.Request.Kind
		return e.Request.Kind
	case store.Decision:
		return f.proposals[e.Proposal]
	case store.Outcome:
		return f.proposals[e.Proposal]
	case store.Awaited:
		return f.proposals[e.Proposal]
	case store.Revoked:
		return f.proposals[e.Proposal]
	case store.Undo, store.CheckResult:
		return store.KindChange
	case store.Execs:
		return store.KindExec
	case store.Connections:
		return store.KindNetwork
	case store.Serving, store.Pinned, store.Called, store.Answered:
		return store.KindTool
	case store.Spawned:
		return store.KindTask
	case store.Sent, store.Received:
		return store.KindMessage
	case store.Credential:
		return store.KindCredential
	}
	return ""
}

// eachText visits every text in an event, so that a new field is searched too.
func eachText(v reflect.Value, visit func(string)) {
	if !v.IsValid() || !v.CanInterface() {
		return
	}
	switch value := v.Interface().(type) {
	case store.Words:
		visit(strings.Join(value, " "))
	case store.Digest:
		visit(value.String())
	case store.Output:
		streams := map[store.Stream][]byte{}
		for _, chunk := range value.Chunks {
			streams[chunk.Stream] = append(streams[chunk.Stream], chunk.Data...)
		}
		for _, stream := range []store.Stream{store.Stdin, store.Stdout, store.Stderr} {
			visit(string(streams[stream]))
		}
	default:
		eachPart(v, visit)
	}
}

func eachPart(v reflect.Value, visit func(string)) {
	switch v.Kind() {
	case reflect.String:
		visit(v.String())
	case reflect.Pointer:
		eachText(v.Elem(), visit)
	case reflect.Slice:
		for i := range v.Len() {
			eachText(v.Index(i), visit)
		}
	case reflect.Struct:
		for i := range v.NumField() {
			eachText(v.Field(i), visit)
		}
	default:
	}
}
