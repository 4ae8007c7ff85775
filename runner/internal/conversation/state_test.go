package conversation

import (
	"archive/tar"
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

func newState(t *testing.T) State {
	return State{Home: t.TempDir(), Patterns: []string{".a/*.log", ".a/more"}, Limit: 1 << 20}
}

func write(t *testing.T, s State, name, text string, age time.Duration) {
	t.Helper()
	file, then := filepath.Join(s.Home, name), time.Now().Add(-age)
	if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, []byte(text), 0o600), os.Chtimes(file, then, then)); err != nil {
		t.Fatal(err)
	}
}

func filesOf(s State) (names []string) {
	_ = fs.WalkDir(os.DirFS(s.Home), ".", func(name string, entry fs.DirEntry, _ error) error {
		if !entry.IsDir() {
			names = append(names, name)
		}
		return nil
	})
	return names
}

func TestAStateComesBackWithItsTimes(t *testing.T) {
	from, to := newState(t), newState(t)
	write(t, from, ".a/more/deep/note", "n", 0)
	if session := from.List().Session; session != "" {
		t.Errorf("there is a session %q before any conversation", session)
	}
	write(t, from, ".a/new.log", "hello", time.Minute)
	write(t, from, ".a/old.log", "", time.Hour)
	write(t, from, ".a/settings", "no", 0)
	var archive bytes.Buffer
	before := from.List()
	if err := errors.Join(from.Pack(before, &archive), to.Unpack(bytes.NewReader(archive.Bytes()))); err != nil {
		t.Fatal(err)
	}
	if after := to.List(); after.Stamp != before.Stamp || after.Session != "new" || len(filesOf(to)) != 3 || int64(archive.Len()) > before.Size {
		t.Errorf("%+v came back as %+v, in %d bytes", before, after, archive.Len())
	}
}

func TestAStateThatIsBeingWrittenIsNotSaved(t *testing.T) {
	for _, now := range []string{"", "longer"} {
		s := newState(t)
		write(t, s, ".a/x.log", "one", time.Hour)
		listing := s.List()
		write(t, s, ".a/x.log", now, 0)
		if err := s.Pack(listing, io.Discard); !errors.Is(err, ErrUnsettled) {
			t.Errorf("with %q the error is %v", now, err)
		}
	}
}

func forge(headers ...tar.Header) []byte {
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	for _, h := range headers {
		_ = w.WriteHeader(&h) // a forged one need not be whole
	}
	return archive.Bytes()
}

func TestAForgedArchiveWritesOnlyState(t *testing.T) {
	s := newState(t)
	err := s.Unpack(bytes.NewReader(forge(
		tar.Header{Name: ".profile"}, tar.Header{Name: ".a/more/../../.profile"}, tar.Header{Name: "/.a/x.log"},
		tar.Header{Name: ".a/more", Typeflag: tar.TypeSymlink, Linkname: ".."},
		tar.Header{Name: ".a/more/fine"}, tar.Header{Name: ".a/more/huge", Size: 1 << 40},
	)))
	if got := filesOf(s); !errors.Is(err, ErrTooLarge) || !slices.Equal(got, []string{".a/more/fine"}) {
		t.Errorf("it wrote %q, and the error is %v", got, err)
	}
}

func FuzzUnpack(f *testing.F) {
	f.Add(forge(tar.Header{Name: ".a/x.log"}, tar.Header{Name: ".a/more/../y"}))
	f.Fuzz(func(t *testing.T, archive []byte) {
		s := newState(t)
		_ = s.Unpack(bytes.NewReader(archive)) // most are damaged
		for _, name := range filesOf(s) {
			if !strings.HasPrefix(name, ".a/more") && !strings.Contains(name, ".log") {
				t.Errorf("it wrote %q", name)
			}
		}
	})
}

func TestWhatAGuestSendsIsChecked(t *testing.T) {
	for _, session := range []string{"", "--help", "../x", "a\nb"} {
		if _, err := (Saved{Session: session}).Bytes(1); err == nil {
			t.Errorf("%q passes for a session", session)
		}
	}
	r, _ := Saved{"s", strings.NewReader("12345")}.Bytes(4)
	if _, err := io.ReadAll(r); !errors.Is(err, ErrTooLarge) {
		t.Errorf("past the limit the error is %v", err)
	}
}
