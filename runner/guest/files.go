//go:build linux

package guest

import (
	"fmt"
	"os"
	"path/filepath"

	"agentgate/runner/internal/wire"
)

// writeFiles makes those that the command is to find in its home folder.
func writeFiles(files []wire.File) error {
	for _, f := range files {
		name := string(f.Path)
		err := os.MkdirAll(filepath.Dir(name), 0o755)
		if err == nil {
			err = os.WriteFile(name, []byte(f.Content), 0o644)
		}
		if err != nil {
			return fmt.Errorf("cannot write %s in the sandbox: %w", name, cause(err))
		}
	}
	return nil
}
