package store

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"
)

// A TaskID is written t1, t2 and so on. The zero value names no task and is
// written as the empty string.
type TaskID uint64

// A ProposalID is written p1, p2 and so on. The zero value names no proposal
// and is written as the empty string.
type ProposalID uint64

func (id TaskID) String() string     { return formatID("t", uint64(id)) }
func (id ProposalID) String() string { return formatID("p", uint64(id)) }

// MarshalText implements [encoding.TextMarshaler].
func (id TaskID) MarshalText() ([]byte, error) { return []byte(id.String()), nil }

// MarshalText implements [encoding.TextMarshaler].
func (id ProposalID) MarshalText() ([]byte, error) { return []byte(id.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (id *TaskID) UnmarshalText(text []byte) error {
	return parseID("task", string(text), (*uint64)(id))
}

// UnmarshalText implements [encoding.TextUnmarshaler].
func (id *ProposalID) UnmarshalText(text []byte) error {
	return parseID("proposal", string(text), (*uint64)(id))
}

func formatID(prefix string, n uint64) string {
	if n == 0 {
		return ""
	}
	return prefix + strconv.FormatUint(n, 10)
}

func parseID(noun, text string, n *uint64) error {
	prefix := noun[:1]
	*n, _ = strconv.ParseUint(strings.TrimPrefix(text, prefix), 10, 64)
	if formatID(prefix, *n) != text {
		*n = 0
		return fmt.Errorf("%q is not a %s id, such as %s1", text, noun, prefix)
	}
	return nil
}

// A Digest is a SHA-256 sum, written as 64 hexadecimal digits. The zero value
// names no content and is written as the empty string.
type Digest [sha256.Size]byte

// Sum returns the digest of data.
func Sum(data []byte) Digest { return sha256.Sum256(data) }

// IsZero reports whether d names no content.
func (d Digest) IsZero() bool { return d == Digest{} }

func (d Digest) String() string {
	if d.IsZero() {
		return ""
	}
	return hex.EncodeToString(d[:])
}

// Short returns the first twelve digits, for people to compare.
func (d Digest) Short() string { return hex.EncodeToString(d[:6]) }

// MarshalText implements [encoding.TextMarshaler].
func (d Digest) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (d *Digest) UnmarshalText(text []byte) error {
	raw, err := hex.DecodeString(string(text))
	if err != nil || len(raw) != 0 && len(raw) != len(d) {
		return fmt.Errorf("%q is not a digest of 64 hexadecimal digits", text)
	}
	*d = Digest{}
	copy(d[:], raw)
	return nil
}
