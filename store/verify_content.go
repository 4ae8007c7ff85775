package store

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"slices"
)

// listEntry is the size of a name and a sum in a record's list of content.
const listEntry = 2 * sha256.Size

// maxFaults bounds the faults of content that are kept until a record is found to blame.
const maxFaults = 10_000

// checkAllContent reads each content once, however many records name it.
func (a *verifier) checkAllContent(ctx context.Context) error {
	for k := range a.content.From(nil) {
		if len(k) != sha256.Size {
			return &DamageError{Cause: "it holds content under a malformed name"}
		}
		fault, err := a.checkContent(ctx, a.content.Get(k))
		if err != nil {
			return err
		}
		if fault != nil && len(a.faults) < maxFaults {
			a.faults[contentName(k)], a.later = fault, cmp.Or(a.later, fault)
		}
	}
	return nil
}

// checkContent returns what is wrong with a content, or why it cannot tell.
func (a *verifier) checkContent(ctx context.Context, stored storedContent) (fault, err error) {
	switch {
	case !stored.wellFormed():
		err = &DamageError{Cause: "a content is malformed"}
	case stored.form() == formBeside && len(stored.rest()) == 0:
		err = a.checkFile(ctx, Digest(stored.sum()))
	case stored.form() != formInside || Sum(stored.rest()) != Digest(stored.sum()):
		err = contentDamage(Digest(stored.sum()), altered)
	}
	if _, damaged := errors.AsType[*DamageError](err); damaged {
		return err, a.journal.db.GiveWay() // unless a prune took it meanwhile
	} else if errors.Is(err, ErrNotFound) {
		a.Unchecked++
		return nil, nil
	}
	a.Contents++
	return nil, cmp.Or(err, ctx.Err())
}

func (a *verifier) checkFile(ctx context.Context, sum Digest) error {
	file, err := a.journal.openFile(sum)
	if err != nil {
		return err
	}
	defer file.Close()
	for r := (&checkedReader{file, sha256.New(), sum}); err == nil; {
		_, err = io.CopyN(io.Discard, r, 1<<20)
		err = cmp.Or(err, ctx.Err(), a.journal.db.GiveWay())
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// checkList checks that the content which a record names is as it was then.
func (a *verifier) checkList(ctx context.Context, h header) error {
	if h.Contents.IsZero() {
		return nil
	}
	a.parts++
	list := a.part(h.Seq, listPart)
	if Sum(list) != h.Contents || len(list)%listEntry != 0 {
		return &DamageError{h.Seq, "its list of content does not match its digest"}
	}
	for entry := range slices.Chunk(list, listEntry) {
		name, sum := contentName(entry), Digest(entry[sha256.Size:])
		stored := storedContent(a.content.Get(name[:]))
		fault, checked := a.faults[name]
		switch {
		case stored == nil:
			fault = contentDamage(sum, missing)
		case !bytes.HasPrefix(stored, sum[:]):
			fault = contentDamage(sum, altered)
		case !checked && a.chain.only != 0:
			var err error
			if fault, err = a.checkContent(ctx, stored); err != nil {
				return err
			}
			a.faults[name] = fault
		}
		if damage, ok := errors.AsType[*DamageError](fault); ok {
			return &DamageError{h.Seq, "its " + damage.Cause}
		}
	}
	return nil
}
