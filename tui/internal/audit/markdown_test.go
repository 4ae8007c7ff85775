package audit

import (
	"strings"
	"testing"

	"agentgate/store"
)

// By CommonMark, a span ends at the first run of backticks as long as its first.
func FuzzCodeIsOneSpan(f *testing.F) {
	for _, text := range []string{"a", "`", "a``b`", " ` ", "\\`", "a\n\n# b", "\r<b>", strings.Repeat("`", 500), " "} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		span := codeOf(text)
		if span == "(blank)" {
			return
		}
		fence := span[:len(span)-len(strings.TrimLeft(span, "`"))]
		inside, closed := strings.CutSuffix(span[len(fence):], fence)
		if fence == "" || !closed || strings.Contains(inside, fence) || strings.HasSuffix(inside, "`") || strings.ContainsAny(inside, "\r\n") {
			t.Errorf("%q gives %q", text, span)
		}
	})
}

func TestALongSummaryIsCutWithAMark(t *testing.T) {
	proposals := make([]store.Proposal, 100)
	for i := range proposals {
		proposals[i].Title, proposals[i].Change = store.Text(strings.Repeat("long", 100)), &store.Change{Files: make([]store.File, 60)}
	}
	var out strings.Builder
	if err := WriteSummary(&out, store.Task{ID: 1}, proposals, newPast().all); err != nil || out.Len() > 65_536 {
		t.Fatalf("%d bytes, %v", out.Len(), err)
	}
	for _, mark := range []string{" [cut]`", "- and 10 more", "was cut at 60000 bytes"} {
		if !strings.Contains(out.String(), mark) {
			t.Errorf("it lacks %q", mark)
		}
	}
}
