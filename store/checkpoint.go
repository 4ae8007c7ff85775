package store

import (
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"slices"

	"agentgate/store/internal/seal"
)

// A PublicKey checks a journal's signatures. It is an Ed25519 key, written as
// 64 hexadecimal digits. Each journal has its own.
type PublicKey [ed25519.PublicKeySize]byte

func (k PublicKey) String() string { return hex.EncodeToString(k[:]) }

// MarshalText implements [encoding.TextMarshaler].
func (k PublicKey) MarshalText() ([]byte, error) { return []byte(k.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (k *PublicKey) UnmarshalText(text []byte) error {
	raw, err := hex.DecodeString(string(text))
	if err != nil || len(raw) != len(k) {
		return fmt.Errorf("%.80q is not a public key of 64 hexadecimal digits", text)
	}
	*k = PublicKey(raw)
	return nil
}

func (k PublicKey) signed(statement string, signature []byte) bool {
	return ed25519.Verify(k[:], []byte(statement), signature)
}

// A point is a place in a chain. The zero value comes before the first record.
//
// Every commit signs its last point as the head, so no record is ever unsigned
// and no timer is needed. A checkpoint stays, and so says where a forgery
// begins. It is signed in other words than a head, so that a tail cannot be cut
// back to one.
type point struct {
	seq  uint64
	hash Digest
}

const (
	asHead       = "head"
	asCheckpoint = "checkpoint"
)

func (p point) statement(role string) string {
	return fmt.Sprintf("agentgate 1 %s %d %x", role, p.seq, p.hash[:])
}

func (p point) signedAsHead(k *seal.Key) []byte {
	return slices.Concat(binary.BigEndian.AppendUint64(nil, p.seq), p.hash[:], k.Sign(p.statement(asHead)))
}

// claimedHead reads the stored head without checking it. It is zero if it is malformed.
func (v *view) claimedHead() (p point, signature []byte) {
	stored := v.records.Get([]byte(headKey))
	if len(stored) != 8+sha256.Size+ed25519.SignatureSize {
		return point{}, nil
	}
	return point{binary.BigEndian.Uint64(stored), Digest(stored[8:])}, stored[8+sha256.Size:]
}

func (v *view) signedHead() (point, error) {
	p, signature := v.claimedHead()
	if !v.journal.public.signed(p.statement(asHead), signature) {
		return p, &DamageError{Cause: "its head is not signed with its key"}
	}
	return p, nil
}

// soundHead returns the head if it is signed, and is the last record. A writer
// that went on from any other would lend its signature to a forgery.
func (v *view) soundHead() (point, error) {
	head, err := v.signedHead()
	if err != nil {
		return head, err
	}
	hash, err := v.hashOf(head.seq)
	if err == nil && hash != head.hash {
		err = rewritten(head.seq)
	}
	if err == nil && v.part(head.seq+1, headerPart) != nil {
		err = &DamageError{head.seq + 1, "it was added after the signed head"}
	}
	return head, err
}

// checkSigned checks the signatures of a record that the chain has led to.
func (v *view) checkSigned(p, head point) error {
	if p.seq == head.seq && p.hash != head.hash ||
		p.seq%stride == 0 && !v.journal.public.signed(p.statement(asCheckpoint), v.part(p.seq, checkpointPart)) {
		return rewritten(p.seq)
	}
	return nil
}

// rewritten blames the first record that only the signature of seq vouches for.
func rewritten(seq uint64) error {
	return &DamageError{(seq-1)/stride*stride + 1, fmt.Sprintf("the records from it to %d are not those that were signed", seq)}
}
