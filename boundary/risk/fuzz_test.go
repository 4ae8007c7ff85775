package risk

import (
	"bytes"
	"slices"
	"testing"
)

func FuzzFile(f *testing.F) {
	f.Add(".github/workflows/a.yml", "../../etc", []byte("a\u202eb\n\U0001F3F4\U000E0067\U000E007F"))
	f.Add("package.json", "", []byte(`{"scripts": {"postinstall": "x"}, "dependencies": {"a": "1"}}`))
	f.Fuzz(func(t *testing.T, path, link string, text []byte) {
		var codes []string
		for _, r := range OfFile(File{Path: path, Link: link, Added: true, After: text, AddedLines: slices.Collect(bytes.Lines(text))}) {
			if r.Message == "" || slices.Contains(codes, r.Code) {
				t.Errorf("after %q comes %+v", codes, r)
			}
			codes = append(codes, r.Code)
		}
		if bytes.ContainsRune(text, '\u202e') && !slices.Contains(codes, Hidden) {
			t.Errorf("the override in %q is not flagged", text)
		}
	})
}
