package store

import (
	"encoding/json"
	"errors"
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestRecordsSurviveJSON(t *testing.T) {
	for _, e := range story() {
		want := Record{3, time.Unix(1, 2).UTC(), 1, e.eventType(), ByTask, Sum(nil), e}
		var got Record
		check(t, json.Unmarshal(must(json.Marshal(want)), &got))
		equal(t, got, want)
	}
	if err := json.Unmarshal([]byte(`{"type":"future","event":{}}`), new(Record)); !errors.Is(err, errNewer) {
		t.Errorf("an unknown type: %v", err)
	}
}

func TestEveryEventIsInTheTableUnderItsOwnType(t *testing.T) {
	declared := 0
	for _, name := range must(filepath.Glob("*.go")) {
		for _, decl := range must(parser.ParseFile(token.NewFileSet(), name, nil, parser.SkipObjectResolution)).Decls {
			if f, ok := decl.(*ast.FuncDecl); ok && f.Name.Name == "eventType" {
				declared++
			}
		}
	}
	equal(t, len(eventTypes()), declared-2) // Withheld is never recorded, and a test has one from the future
}

func TestAppendTakesOnlyEventsByValue(t *testing.T) {
	j := openIn(t, t.TempDir())
	for _, e := range []Event{nil, &Notice{}, (*Notice)(nil), struct{ Notice }{}} {
		if err := j.Append(0, BySupervisor, e); !errors.Is(err, ErrRefused) {
			t.Errorf("%T: %v", e, err)
		}
	}
}

func TestAProposalHasAnArrayOfRisks(t *testing.T) {
	if data := string(must(json.Marshal(Proposal{}))); !strings.Contains(data, `"risks":[]`) {
		t.Error(data)
	}
	equal(t, Request{}.Sum(1), Request{Risks: Risks{}}.Sum(1))
}

func TestCounts(t *testing.T) {
	added, removed := File{Hunks: []Hunk{{{0, 1, 0, 3}, {4, 4, 6, 7}}, {{20, 22, 23, 23}}}}.Counts()
	equal(t, [2]int{added, removed}, [2]int{4, 3})
}
