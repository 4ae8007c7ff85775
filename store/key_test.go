package store

import (
	"bytes"
	"encoding/base64"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestNothingAtRestTellsOrConfirmsWhatWasRecorded(t *testing.T) {
	dir := t.TempDir()
	j := openIn(t, dir)
	small, large := []byte("a small file"), bytes.Repeat([]byte("a large file"), insideLimit/10)
	p := changeOf(1, 1, File{Path: "a path", Before: Entry{Content: put(t, j, small)}, After: Entry{Content: put(t, j, large)}})
	check(t, j.Append(1, BySupervisor, named("a-name"), p, CheckResult{Proposal: 1, Name: "a check"},
		Trusted{Project: "/a/project"}, Output{Chunks: []Chunk{{Data: []byte("some output!")}}}))
	check(t, j.PutTaskFile(1, "state", strings.NewReader("a conversation")))

	guesses := [][]byte{[]byte(base64.StdEncoding.EncodeToString([]byte("some output!"))), []byte("pending"), p.Digest[:], []byte(p.Digest.String())}
	for _, text := range []string{string(small), "a large file", string(large), "a path", "a-name", "a check", "/a/project", "a conversation"} {
		d := Sum([]byte(text))
		guesses = append(guesses, []byte(text), d[:], []byte(d.String()))
	}
	files := 0
	check(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		files++
		stored := append(must(os.ReadFile(path)), path...)
		for _, guess := range guesses {
			if bytes.Contains(stored, guess) {
				t.Errorf("%s holds %.40q", path, guess)
			}
		}
		return nil
	}))
	equal(t, files, 4)
}

type keyring struct {
	secrets map[string]string
	locked  bool
}

var errLockedKeyring = errors.New("the keyring is locked")

func (k *keyring) Get(name string) (string, error) {
	if k.locked {
		return "", errLockedKeyring
	}
	return k.secrets[name], nil
}

func (k *keyring) Put(name, secret string) error {
	if k.locked {
		return errLockedKeyring
	}
	k.secrets[name] = secret
	return nil
}

func TestTheKeyGoesToTheKeyringOrElseToAFile(t *testing.T) {
	ring := &keyring{secrets: map[string]string{}}
	keys, dir := Keys{Keyring: ring}, t.TempDir()
	file := keyFile(filepath.Join(dir, FileName))
	for range 2 {
		check(t, must(keys.Open(dir)).Close())
	}
	equal(t, []int{len(ring.secrets), int(sizeOf(file))}, []int{1, 0})
	backup := must(keys.SecretKey(dir, must(verifyAt(dir)).Key))

	ring.locked = true
	if _, err := keys.Open(dir); !errors.Is(err, ErrNoKey) || !strings.Contains(err.Error(), "is locked") {
		t.Errorf("with a locked keyring: %v", err)
	}
	check(t, os.WriteFile(file, []byte(byteOrderMark+strings.ReplaceAll(backup, "\n", "\r\n")), 0o600))
	check(t, must(keys.Open(dir)).Close())

	dir = t.TempDir()
	check(t, must(keys.Open(dir)).Close())
	equal(t, must(os.Stat(keyFile(filepath.Join(dir, FileName)))).Mode(), 0o600)
}

func TestALostKeyLeavesHeadersAndVerify(t *testing.T) {
	path, ctx := keyless(t, freshSample(t).unpack(t)), t.Context()
	dir := filepath.Dir(path)
	_, errOpen := Open(dir)
	j := readOnly(t, path)
	_, errRecords := j.Records(ctx, RecordQuery{})
	_, errTasks := j.Tasks(ctx)
	_, errContent := j.Content(ctx, Sum(nil))
	_, errAttest := j.Attest(ctx, 0)
	for _, err := range []error{errOpen, errRecords, errTasks, errContent, errAttest} {
		equal(t, []bool{errors.Is(err, ErrNoKey), errors.Is(err, fs.ErrNotExist)}, []bool{true, false})
	}
	report := must(j.Verify(ctx))
	equal(t, uint64(len(allRecords(t, j, RecordQuery{HeadersOnly: true}))), report.Records)
	equal(t, Sum(must(os.ReadFile(path))), Sum(freshSample(t).db))
	equal(t, len(must(os.ReadDir(dir))), 1)
}

func TestANewJournalSparesOneThatWasMovedAside(t *testing.T) {
	dir := t.TempDir()
	j, data := openIn(t, dir), noise(insideLimit+1)
	endedTask(t, j, data)
	path, aside := j.db.Path(), filepath.Join(dir, "aside")
	check(t, errors.Join(j.Close(), os.Rename(path, aside)))
	j = openIn(t, dir)
	pruneOnly(t, j, endedTask(t, j, data))
	check(t, errors.Join(j.Close(), os.Rename(aside, path)))
	equal(t, Sum(must(ReadContent(t.Context(), openIn(t, dir), Sum(data)))), Sum(data))
}
