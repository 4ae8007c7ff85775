package store

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"

	"filippo.io/age"
	"filippo.io/age/armor"
)

// ErrNoIdentity is wrapped by the error for an export that is encrypted to someone else.
var ErrNoIdentity = errors.New("the export is encrypted")

// Recipients are those who can open an encrypted export.
type Recipients struct{ all []age.Recipient }

// Add takes age recipients, one a line. Lines that begin with # are passed over.
func (r *Recipients) Add(text string) error {
	more, err := age.ParseRecipients(strings.NewReader(text))
	if err != nil {
		return errors.New("it is not an age recipient, such as age1ql3z…")
	}
	r.all = append(r.all, more...)
	_, err = age.Encrypt(io.Discard, r.all...) // not all kinds mix
	return err
}

// Encrypt begins an age file, which is whole once the result is closed.
func (r Recipients) Encrypt(to io.Writer) (io.WriteCloser, error) { return age.Encrypt(to, r.all...) }

// Identities open encrypted exports.
type Identities struct{ all []age.Identity }

// Add takes the text of an age identity file.
func (i *Identities) Add(text string) error {
	more, err := age.ParseIdentities(strings.NewReader(text))
	if err != nil {
		return errors.New("it does not hold age identities, such as age-keygen writes")
	}
	i.all = append(i.all, more...)
	return nil
}

const (
	ageMagic      = "age-encryption.org/"
	byteOrderMark = "\ufeff"
)

func begins(r *bufio.Reader, prefix string) bool {
	start, _ := r.Peek(len(prefix))
	return bytes.Equal(start, []byte(prefix))
}

// IsExport reports whether the file at path begins as an export or an age file does.
func IsExport(path string) bool {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return false
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return false
	}
	r := bufio.NewReader(file)
	return begins(r, exportMagic) || begins(r, byteOrderMark+exportMagic) || begins(r, ageMagic) || begins(r, armor.Header)
}

// decrypted returns an export's text.
func (i Identities) decrypted(file io.Reader) (*bufio.Reader, error) {
	const buffer = 2 * dataLine
	r := bufio.NewReaderSize(file, buffer)
	if begins(r, armor.Header) {
		r = bufio.NewReader(armor.NewReader(r))
	} else if !begins(r, ageMagic) {
		return r, nil
	}
	if len(i.all) == 0 {
		return nil, ErrNoIdentity
	}
	// age holds a file's header in memory.
	limited := &io.LimitedReader{R: r, N: 1 << 20}
	plain, err := age.Decrypt(limited, i.all...)
	if _, other := errors.AsType[*age.NoIdentityMatchError](err); other {
		return nil, fmt.Errorf("%w, and not to this identity", ErrNoIdentity)
	} else if err != nil {
		return nil, &DamageError{Cause: "the header of its encryption is broken"}
	}
	limited.N = 1 << 62
	return bufio.NewReaderSize(plain, buffer), nil
}
