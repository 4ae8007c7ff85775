// Package seal holds a journal's secret, and does all that needs it.
//
// The secret is an age identity. It opens the journal's files as it stands, and
// the keys that sign, name and seal small values are derived from it by HKDF.
package seal

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/ed25519"
	"crypto/hkdf"
	"crypto/hmac"
	"crypto/sha256"
	"io"
	"strings"

	"filippo.io/age"
)

// A Key is a journal's secret. It is safe for concurrent use.
type Key struct {
	identity *age.X25519Identity
	signer   ed25519.PrivateKey
	names    []byte
	// Each kind of value has a key of its own.
	Payloads, Contents, Rows Box
}

// New returns a key that nobody has had.
func New() *Key { return derive(sure(age.GenerateX25519Identity())) }

// Parse reads what [Key.Secret] wrote.
func Parse(secret string) (*Key, bool) {
	identity, err := age.ParseX25519Identity(strings.TrimSpace(secret))
	if err != nil {
		return nil, false
	}
	return derive(identity), true
}

func derive(identity *age.X25519Identity) *Key {
	part := func(purpose string) []byte {
		return sure(hkdf.Key(sha256.New, []byte(identity.String()), nil, "agentgate 1 "+purpose, 32))
	}
	box := func(purpose string) Box {
		return Box{sure(cipher.NewGCMWithRandomNonce(sure(aes.NewCipher(part(purpose)))))}
	}
	return &Key{identity, ed25519.NewKeyFromSeed(part("sign")), part("name"), box("payload"), box("content"), box("row")}
}

// sure is for calls that fail only on a size that is fixed here.
func sure[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Secret returns the key as one line of text.
func (k *Key) Secret() string { return k.identity.String() }

// Public returns the key that checks k's signatures.
func (k *Key) Public() [ed25519.PublicKeySize]byte {
	return [ed25519.PublicKeySize]byte(k.signer[ed25519.SeedSize:])
}

// Sign signs a statement.
func (k *Key) Sign(statement string) []byte { return ed25519.Sign(k.signer, []byte(statement)) }

// Name returns a stand-in for data, which confirms no guess without the key.
func (k *Key) Name(data []byte) (name [sha256.Size]byte) {
	mac := hmac.New(sha256.New, k.names)
	mac.Write(data)
	mac.Sum(name[:0])
	return name
}

// Encrypt begins an age file. It is whole once the result is closed.
func (k *Key) Encrypt(to io.Writer) (io.WriteCloser, error) {
	return age.Encrypt(to, k.identity.Recipient())
}

// Decrypt opens what [Key.Encrypt] wrote.
func (k *Key) Decrypt(from io.Reader) (io.Reader, error) { return age.Decrypt(from, k.identity) }

// A Box seals values that fit in memory, with AES-256-GCM and a random nonce.
type Box struct{ aead cipher.AEAD }

// Seal appends the sealed form of plain to out. It opens only under the same label.
func (b Box) Seal(out, plain, label []byte) []byte { return b.aead.Seal(out, nil, plain, label) }

// Open returns what was sealed, if it is unaltered.
func (b Box) Open(sealed, label []byte) ([]byte, bool) {
	plain, err := b.aead.Open(nil, nil, sealed, label)
	return plain, err == nil
}
