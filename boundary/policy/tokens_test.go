package policy

import "testing"

func TestABudgetOfTokens(t *testing.T) {
	for text, want := range map[string]int64{"500": 500, "5_000_000_000": 5e9, "500k": 5e5, "2.5 M": 25e5, "0": 0, "-1": 0, "5kM": 0, "M": 0, "5MiB": 0} {
		p, err := Compile(Source{Name: "p.yaml", Text: []byte("limits: {tokens: " + text + "}")}, Options{})
		if (err != nil) != (want == 0) || err == nil && p.Limits().Tokens != want {
			t.Errorf("%s: want %d, and the error is %v", text, want, err)
		}
	}
}
