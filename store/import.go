package store

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.etcd.io/bbolt"

	"agentgate/store/internal/seal"
)

// imported is what a journal that was read from an export has beside its database.
type imported struct {
	// spool holds large content.
	spool  *os.File
	report Report
	// fault is why the records end early, or cannot be trusted.
	fault error
}

// OpenExport verifies what [Export] wrote, and returns it as a journal to read.
// If it is damaged past its signature, the records before the damage can be
// read, and then the damage is the error.
//
// The journal lies in nameless temporary files, under a key that is never
// written, so memory stays bounded and no plain text reaches a disk.
func OpenExport(ctx context.Context, from io.Reader, with Identities) (*Journal, error) {
	text, err := with.decrypted(from)
	if err != nil {
		return nil, err
	}
	im := importer{lines: &exportLines{from: text}, owed: owedPrunes{}, unnamed: map[Digest]bool{}}
	if err := im.readSignature(); err != nil {
		return nil, err
	}
	j, err := scratchJournal()
	if err != nil {
		return nil, fmt.Errorf("cannot unpack the export: %w", err)
	}
	im.journal, im.chain = j, newChain(im.stated.task)
	for !im.done && err == nil {
		err = j.update(j.db, func(b *batch) error { return im.fill(ctx, b) })
	}
	if err != nil {
		j.Close()
		return nil, fmt.Errorf("cannot unpack the export in %s: %w", os.TempDir(), err)
	}
	im.report.Head = im.chain.last.hash
	j.imported.report, j.imported.fault = im.report, im.fault
	return j, nil
}

func scratchJournal() (*Journal, error) {
	dir, err := os.MkdirTemp("", "agentgate-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	path, key := filepath.Join(dir, FileName), seal.New()
	db, err := bbolt.Open(path, 0o600, &bbolt.Options{NoSync: true, NoGrowSync: true})
	if err != nil {
		return nil, err
	}
	if err := errors.Join(db.Update(func(tx *bbolt.Tx) error { return initialise(tx, key) }), db.Close()); err != nil {
		return nil, err
	}
	j, err := open(path, true, 0)
	if err != nil {
		return nil, err
	}
	j.key, j.db.NoSync, j.imported = key, true, &imported{}
	if j.imported.spool, err = os.CreateTemp(dir, ""); err != nil {
		j.db.Close()
		return nil, err
	}
	return j, nil
}

type importer struct {
	journal *Journal
	lines   *exportLines
	stated  exported
	chain   *chain
	owed    owedPrunes
	// unnamed is the content since the last record.
	unnamed map[Digest]bool
	report  Report
	// size is what the commit holds so far.
	size  int
	done  bool
	fault error
}

func (im *importer) readSignature() error {
	l := im.lines
	l.advance()
	version, ok := strings.CutPrefix(strings.TrimPrefix(l.word, byteOrderMark)+" "+string(l.value), exportMagic)
	if !ok {
		return &DamageError{Cause: "the file is not an export of a journal"}
	}
	if err := checkVersion(version); err != nil {
		return err
	}
	l.advance()
	key, keyErr := l.take("key", 0)
	signed, err := l.take("signed", 0)
	if err = cmp.Or(keyErr, err); err != nil {
		return err
	}
	text, statement, _ := strings.Cut(string(signed), " ")
	signature, _ := hex.DecodeString(text)
	r := &im.report
	if im.stated, ok = parseExported(statement); !ok || r.Key.UnmarshalText(key) != nil || r.Key.String() != string(key) ||
		hex.EncodeToString(signature) != text || !r.Key.signed(statement, signature) {
		return &DamageError{Cause: "its signature does not match its key"}
	}
	r.Task, r.Exported = im.stated.task, im.stated.time
	return nil
}

// fill reads one commit's worth. It keeps what came before any damage.
func (im *importer) fill(ctx context.Context, b *batch) error {
	for im.size = 0; im.size < commitBytes && !im.done; {
		var err error
		switch im.lines.word {
		case "content":
			err = im.content(b)
		case "record":
			err = im.record(b)
		default:
			im.done, err = true, im.end()
		}
		if _, damaged := errors.AsType[*DamageError](err); damaged || errors.Is(err, errNewer) {
			im.done, im.fault = true, err
		} else if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
	}
	return b.sign()
}

// next returns the record that is to blame for damage here. In one task's
// export its number is not known.
func (im *importer) next() uint64 {
	if im.stated.task != 0 || im.chain.last.seq >= im.stated.last.seq {
		return 0
	}
	return im.chain.last.seq + 1
}

func (im *importer) content(b *batch) error {
	text, _ := im.lines.take("content", 0)
	hash := sha256.New()
	data := io.TeeReader(&dataReader{lines: im.lines}, hash)
	start, _ := io.ReadAll(io.LimitReader(data, insideLimit+1)) // it only ends
	var stored storedContent
	if len(start) > insideLimit {
		var err error
		if stored, err = im.journal.imported.add(im.journal.key, io.MultiReader(bytes.NewReader(start), data)); err != nil {
			return err
		}
	}
	d := Digest(hash.Sum(nil))
	name := im.journal.nameOf(d)
	switch {
	case im.lines.err != nil:
		return im.lines.unexpected(im.next())
	case d.String() != string(text):
		return &DamageError{im.next(), fmt.Sprintf("content %.12s %s", text, altered)}
	case b.content.Get(name[:]) != nil || len(im.unnamed) == maxValues:
		return &DamageError{im.next(), fmt.Sprintf("content %s was added", d.Short())}
	case stored == nil:
		stored = im.journal.inside(name, start)
	}
	im.unnamed[d], im.size = true, im.size+stored.cost()
	im.report.Contents++
	return b.addContent(name, stored)
}

func (im *importer) record(b *batch) error {
	line, _ := im.lines.take("record", 0)
	text, body, _ := bytes.Cut(line, []byte(" "))
	hash := Sum(body)
	stored := slices.Concat(hash[:], body)
	h, err := parseHeader(im.next(), stored)
	if hash.String() != string(text) {
		return &DamageError{cmp.Or(im.next(), h.Seq), "its header does not match its hash"}
	} else if err != nil {
		return err
	} else if im.chain.last.seq >= im.stated.last.seq {
		return &DamageError{h.Seq, "it was added after the signed end"}
	}
	if err := im.chain.follow(h); err != nil {
		return err
	}
	r, payload, err := im.payload(b, h)
	if err == nil {
		err = im.owed.note(h, payload == nil)
	}
	if err == nil {
		err = b.refold(r)
	}
	if err != nil {
		return err
	}
	var sealed []byte
	if im.report.Records++; payload == nil {
		im.report.Pruned++
	} else {
		sealed = im.journal.key.Payloads.Seal(nil, payload, nil)
	}
	im.size += len(stored) + len(sealed)
	return errors.Join(b.addRecord(h, stored, sealed, nil), b.toThreads.Put(threadKey(h.Task, h.Seq), []byte{}))
}

// payload reads the line after h, and checks that just the content it names came before.
func (im *importer) payload(b *batch, h header) (r Record, payload []byte, err error) {
	var e envelope
	if im.lines.word == "pruned" && im.lines.value == nil {
		im.lines.advance()
		if r = h.record(Withheld{WhyPruned}); b.rows(key(taskRows, uint64(h.Task))) != nil {
			return r, nil, unpruned(h.Seq)
		}
	} else if payload, err = im.lines.take("payload", h.Seq); err != nil {
		return r, nil, err
	} else if err = h.holds(payload); err != nil {
		return r, nil, err
	} else if first := im.owed[h.Task]; first != 0 && prunable(h) {
		return r, nil, unpruned(first)
	} else if r, e, err = h.examine(payload); err != nil {
		return r, nil, err
	}
	for _, d := range e.Content {
		if name := im.journal.nameOf(d); b.content.Get(name[:]) == nil {
			return r, nil, &DamageError{h.Seq, "its " + contentDamage(d, missing).Cause}
		}
		delete(im.unnamed, d)
	}
	if len(im.unnamed) > 0 {
		return r, nil, &DamageError{im.next(), "a record is missing, or content was added that none names"}
	}
	return r, payload, nil
}

func (im *importer) end() error {
	l, last := im.lines, im.chain.last
	switch {
	case l.word != "end" || l.value != nil || len(im.unnamed) > 0 && last == im.stated.last:
		return l.unexpected(im.next())
	case last.seq < im.stated.last.seq:
		return &DamageError{cmp.Or(im.next(), im.stated.last.seq), "it is missing"}
	case last != im.stated.last:
		return &DamageError{Cause: "its records are not those that were signed"}
	}
	if l.advance(); l.err != io.EOF { //nolint:errorlint // a cut file wraps its end
		return l.unexpected(0)
	}
	return im.owed.settled()
}

func (from *imported) add(key *seal.Key, r io.Reader) (storedContent, error) {
	start, _ := from.spool.Seek(0, io.SeekCurrent) // a file's own offset is always known
	sum, _, err := encrypt(key, from.spool, r)
	end, _ := from.spool.Seek(0, io.SeekCurrent)
	return newStored(sum, formSpooled, binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, uint64(start)), uint64(end-start))), err
}

func (from *imported) section(place []byte) io.ReadCloser {
	return io.NopCloser(io.NewSectionReader(from.spool, int64(binary.BigEndian.Uint64(place)), int64(binary.BigEndian.Uint64(place[8:]))))
}

// auditImport reports on the whole export, whichever task q names.
func (j *Journal) auditImport(ctx context.Context, q AuditQuery) (Report, error) {
	from := j.imported
	if from.fault != nil {
		return Report{}, from.fault
	} else if q.Head.IsZero() {
		return from.report, nil
	}
	return from.report, j.peek(ctx, func(v *view) error {
		for seq := range v.seqs(RecordQuery{}) {
			if bytes.HasPrefix(v.part(seq, headerPart), q.Head[:]) {
				return nil
			}
		}
		return headNotFound(q.Head, from.report.Task)
	})
}
