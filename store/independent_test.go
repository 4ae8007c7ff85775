package store_test

// A verifier that follows docs/reference/journal-format.md, and uses none of the package's code.

import (
	"bytes"
	"compress/gzip"
	"crypto/aes"
	"crypto/cipher"
	"crypto/ed25519"
	"crypto/hkdf"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.etcd.io/bbolt"
)

func ok[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func frozen(name string) []byte {
	return ok(io.ReadAll(ok(gzip.NewReader(bytes.NewReader(ok(os.ReadFile("testdata/v1" + name + ".gz")))))))
}

func digest[T string | []byte](data T) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(data))) }

type head struct {
	Seq                                         uint64
	Task, Type, Prev, Payload, Sealed, Contents string
	TaskPrev                                    string `json:"task_prev"`
}

type body struct {
	Content []string
	Event   struct {
		Digest  string
		Request json.RawMessage
	}
}

// A checker gathers what is wrong.
type checker struct {
	error
	seq   uint64
	last  string
	tasks map[string]string
	owing map[string]bool
}

func newChecker() *checker { return &checker{tasks: map[string]string{}, owing: map[string]bool{}} }

func (c *checker) need(holds bool, what string) {
	if !holds && c.error == nil {
		c.error = fmt.Errorf("at record %d: %s", c.seq, what)
	}
}

func (c *checker) header(hash, text, scope string, hasPayload bool) (h head) {
	c.need(digest(text) == hash && json.Unmarshal([]byte(text), &h) == nil, "hash")
	c.need(h.TaskPrev == c.tasks[h.Task], "task_prev")
	c.need(h.Task == scope || scope == "all" && h.Seq == c.seq+1 && h.Prev == c.last, "prev")
	c.seq, c.last, c.tasks[h.Task] = h.Seq, hash, hash
	if !hasPayload {
		c.need(h.Task != "" && !slices.Contains([]string{"prune", "pin", "trust"}, h.Type), "no payload")
		c.owing[h.Task] = true
	} else if h.Type == "prune" {
		delete(c.owing, h.Task)
	}
	return h
}

func (c *checker) payload(h head, text string) (b body) {
	c.need(digest(text) == h.Payload && json.Unmarshal([]byte(text), &b) == nil, "payload")
	c.need(h.Type != "proposal" || digest(h.Task+"\n"+string(b.Event.Request)) == b.Event.Digest, "proposal")
	return b
}

func verifyExport(text string) error {
	c := newChecker()
	lines := strings.Split(text, "\n")
	next := func(word string) (string, bool) {
		first, value, _ := strings.Cut(lines[0], " ")
		if first == word {
			lines = lines[1:]
		}
		return value, first == word
	}
	version, _ := next("agentgate")
	key, _ := next("key")
	signed, _ := next("signed")
	signature, statement, _ := strings.Cut(signed, " ")
	c.need(version == "export 1" && ed25519.Verify(ok(hex.DecodeString(key)), []byte(statement), ok(hex.DecodeString(signature))), "signature")
	words, come, named := strings.Fields(statement), map[string]bool{}, map[string]bool{}
	for c.error == nil && lines[0] != "end" {
		if name, found := next("content"); found {
			var data []byte
			for part, more := next("data"); more; part, more = next("data") {
				data = append(data, ok(base64.StdEncoding.DecodeString(part))...)
			}
			c.need(digest(data) == name, "content")
			come[name] = true
			continue
		}
		record, _ := next("record")
		hash, header, _ := strings.Cut(record, " ")
		_, pruned := next("pruned")
		if h := c.header(hash, header, words[3], !pruned); !pruned {
			payload, _ := next("payload")
			for _, name := range c.payload(h, payload).Content {
				c.need(come[name], "missing content")
				named[name] = true
			}
		}
	}
	c.need(len(come) == len(named) && len(c.owing) == 0, "loose ends")
	c.need(words[2] == "export" && words[4] == fmt.Sprint(c.seq) && words[5] == c.last && slices.Equal(lines, []string{"end", ""}), "end")
	return c.error
}

func TestTheManualDescribesAnExport(t *testing.T) {
	for _, name := range []string{"-all.journal", "-t1.journal"} {
		text := string(frozen(name))
		if err := verifyExport(text); err != nil {
			t.Errorf("%s: %v", name, err)
		}
		for _, change := range [][2]string{
			{`operator:ada`, "operator:eve"}, {`"paused":true`, `"paused":false`}, {`(?m)^data .*`, "data YQ=="},
			{`(?m)^payload .*"paused":true.*`, "pruned"}, {`record .*\n.*\nend`, "end"},
		} {
			if verifyExport(regexp.MustCompile(change[0]).ReplaceAllString(text, change[1])) == nil {
				t.Errorf("%s passes with %s", name, change[1])
			}
		}
	}
}

// verifyDatabase also opens all that it meets with the secret, which verifying does not need.
func verifyDatabase(tx *bbolt.Tx, secret string) error {
	c := newChecker()
	get := func(bucket string, key []byte) []byte {
		if nested := tx.Bucket([]byte(bucket)).Bucket(key); nested != nil {
			return nested.Get([]byte("value"))
		}
		return tx.Bucket([]byte(bucket)).Get(key)
	}
	part := func(seq uint64, letter byte) []byte {
		return get("records", append(binary.BigEndian.AppendUint64(nil, seq), letter))
	}
	derived := func(purpose string) []byte {
		return ok(hkdf.Key(sha256.New, []byte(secret), nil, "agentgate 1 "+purpose, 32))
	}
	decrypt := func(purpose string, sealed, additional []byte) []byte {
		return ok(ok(cipher.NewGCM(ok(aes.NewCipher(derived(purpose))))).Open(nil, sealed[:12], sealed[12:], additional))
	}
	key, top := ed25519.PublicKey(get("agentgate", []byte("key"))[:32]), get("records", []byte("head"))
	last := binary.BigEndian.Uint64(top)
	c.need(get("agentgate", []byte("format"))[0] == '1' && key.Equal(ed25519.NewKeyFromSeed(derived("sign")).Public()), "format")
	c.need(ed25519.Verify(key, fmt.Appendf(nil, "agentgate 1 head %d %x", last, top[8:40]), top[40:]), "head")
	for seq := uint64(1); seq <= last; seq++ {
		stored, sealed, list := part(seq, 'h'), part(seq, 'p'), part(seq, 'c')
		h := c.header(hex.EncodeToString(stored[:32]), string(stored[32:]), "all", sealed != nil)
		c.need(seq%256 != 0 || ed25519.Verify(key, fmt.Appendf(nil, "agentgate 1 checkpoint %d %s", seq, c.last), part(seq, 'k')), "checkpoint")
		if sealed == nil {
			continue
		}
		c.need(digest(sealed) == h.Sealed && (h.Contents == "" || digest(list) == h.Contents), "sealed")
		for i, plain := range c.payload(h, string(decrypt("payload", sealed, nil))).Content {
			name, sum := list[64*i:][:32], list[64*i+32:][:32]
			mac, content := hmac.New(sha256.New, derived("name")), get("content", name)
			mac.Write(ok(hex.DecodeString(plain)))
			c.need(bytes.Equal(mac.Sum(nil), name) && bytes.HasPrefix(content, sum), "list")
			c.need(content[32] == 'f' || digest(content[33:]) == hex.EncodeToString(sum) && digest(decrypt("content", content[33:], name)) == plain, "content")
		}
	}
	c.need(c.last == hex.EncodeToString(top[8:40]) && len(c.owing) == 0 && last > 256, "end")
	return errors.Join(c.error, tx.Bucket([]byte("index")).ForEach(func(k, row []byte) error {
		decrypt("row", row[:len(row)-4], k)
		return nil
	}))
}

func TestTheManualDescribesTheDatabase(t *testing.T) {
	path := filepath.Join(t.TempDir(), "v1.db")
	ok(0, os.WriteFile(path, frozen(".db"), 0o600))
	db := ok(bbolt.Open(path, 0, &bbolt.Options{ReadOnly: true}))
	defer db.Close()
	secret := regexp.MustCompile(`AGE-SECRET-KEY-\w+`).Find(frozen(".key"))
	if err := db.View(func(tx *bbolt.Tx) error { return verifyDatabase(tx, string(secret)) }); err != nil {
		t.Error(err)
	}
}
