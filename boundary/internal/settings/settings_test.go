package settings

import (
	"encoding/json"
	"reflect"
	"testing"
)

func TestCommentsAndLastCommas(t *testing.T) {
	got, err := parse("a.json", []byte(`{ // one
		"url": "http://example.com/*,}\"", /* two */ "n": [12345678901234567890, /* three */ ],
	} // end`))
	want := Table{"url": `http://example.com/*,}"`, "n": []Value{json.Number("12345678901234567890")}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestErrorsQuoteNothing(t *testing.T) {
	for name, want := range map[string]string{"a.json": "line 2 is not valid JSON", "a.toml": "line 2 is not valid TOML"} {
		if _, err := parse(name, []byte("\nkey = secret")); err == nil || err.Error() != want {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestExpand(t *testing.T) {
	got := Expand("${A} {env:A} $A ${B:-b} [${B}] pa$word", func(name string) string { return map[string]string{"A": "a"}[name] })
	if got != "a a a b [] pa$word" {
		t.Error(got)
	}
}

func FuzzPlainJSONIsKept(f *testing.F) {
	f.Add([]byte(`{"a":["//",1],"b\\":"/*"} /*`))
	f.Fuzz(func(t *testing.T, data []byte) {
		if got := uncomment(data); len(got) != len(data) || json.Valid(data) && string(got) != string(data) {
			t.Errorf("%q became %q", data, got)
		}
	})
}
