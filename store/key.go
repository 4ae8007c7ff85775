package store

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"agentgate/store/internal/boltfile"
	"agentgate/store/internal/seal"
)

// ErrNoKey is wrapped by the error for whatever needs a secret that is not at hand.
var ErrNoKey = errors.New("the journal is encrypted, and its key is not at hand")

// A Keyring keeps secrets for the operator. It must not wait long.
type Keyring interface {
	Get(name string) (secret string, err error)
	Put(name, secret string) error
}

// Keys says where a journal's secret key may be, if not in the file beside it.
type Keys struct {
	// Keyring takes a new journal's key, if it will. It may be nil.
	Keyring Keyring
	// Home is the folder of another journal, whose key file opens its copies too.
	Home string
}

// keyFile returns the file beside a database that may hold its key. It has one
// key a line, so that a new journal does not cost one that was moved aside its own.
func keyFile(db string) string { return strings.TrimSuffix(db, ".db") + ".key" }

// create makes a key for the journal that is about to be at path, and keeps it.
func (k Keys) create(path string) (*seal.Key, error) {
	key := seal.New()
	public := PublicKey(key.Public())
	if k.Keyring != nil && k.Keyring.Put(public.String(), key.Secret()) == nil {
		return key, nil
	}
	file, err := os.OpenFile(keyFile(path), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	_, err = io.WriteString(file, "\n"+keyText(key))
	return key, errors.Join(err, file.Chmod(0o600), file.Sync(), file.Close(), boltfile.SyncFolder(filepath.Dir(path)))
}

func keyText(key *seal.Key) string {
	return fmt.Sprintf("# the secret key of the agentgate journal %s\n%s\n", PublicKey(key.Public()), key.Secret())
}

// find returns the secret of public. It asks the keyring last, as that may be slow.
func (k Keys) find(path string, public PublicKey) (*seal.Key, error) {
	key, cause := keyIn(keyFile(path), public)
	if key == nil {
		key, _ = keyIn(keyFile(formerly(path)), public)
	}
	if key == nil && k.Home != "" {
		key, _ = keyIn(keyFile(filepath.Join(k.Home, FileName)), public)
	}
	if key == nil && k.Keyring != nil {
		secret, err := k.Keyring.Get(public.String())
		if key = keyAmong(secret, public); err == nil {
			err = errors.New("the keyring holds another key in its place")
		}
		cause = fmt.Errorf("%w, and %w", cause, err)
	}
	if key == nil {
		// The cause is not wrapped: a key that does not exist is not a journal that does not.
		return nil, fmt.Errorf("%w: %s", ErrNoKey, cause.Error())
	}
	return key, nil
}

func keyIn(path string, public PublicKey) (*seal.Key, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no %s", path)
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a file", path)
	}
	text, err := io.ReadAll(io.LimitReader(file, 1<<16))
	if err != nil {
		return nil, err
	}
	if key := keyAmong(string(text), public); key != nil {
		return key, nil
	}
	return nil, fmt.Errorf("%s does not hold it", path)
}

// keyAmong reads keys as any editor may have saved them: they are ASCII, so all
// else can go.
func keyAmong(text string, public PublicKey) *seal.Key {
	ascii := strings.Map(func(r rune) rune {
		if r == 0 || r > '~' {
			return -1
		}
		return r
	}, text)
	for word := range strings.FieldsSeq(ascii) {
		if key, ok := seal.Parse(word); ok && key.Public() == public {
			return key
		}
	}
	return nil
}

// Key returns the key that checks the journal's signatures.
func (j *Journal) Key() PublicKey { return j.public }

// SecretKey returns the secret of the journal at path, a folder or a database,
// as text for a key file.
func (k Keys) SecretKey(path string, public PublicKey) (string, error) {
	key, err := k.find(databaseAt(path), public)
	if err != nil {
		return "", err
	}
	return keyText(key), nil
}
