package conversation

import (
	"io"
	"strings"
	"testing"
)

func FuzzSaved(f *testing.F) {
	f.Add("0199-a.b", "archive\n")
	f.Fuzz(func(t *testing.T, session, archive string) {
		kept, err := Saved{session, strings.NewReader(archive)}.Bytes(int64(len(archive)))
		if err != nil {
			return
		}
		back, err := ReadSaved(kept)
		if err != nil || back.Session != session || strings.HasPrefix(session, "-") || strings.ContainsAny(session, "/ \n") {
			t.Fatalf("%q came back as %q, %v", session, back.Session, err)
		}
		if got, err := io.ReadAll(back.Archive); err != nil || string(got) != archive {
			t.Errorf("%q came back as %q, %v", archive, got, err)
		}
	})
}
