package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"agentgate/store/internal/seal"
)

// keyIn returns the key in a file, and makes both if there is none.
func keyIn(path string) (*seal.Key, error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		key := seal.New()
		return key, os.WriteFile(path, []byte(key.Secret()+"\n"), 0o600)
	} else if err != nil {
		return nil, err
	}
	if key, ok := seal.Parse(string(text)); ok {
		return key, nil
	}
	return nil, fmt.Errorf("%s holds no key", path)
}
