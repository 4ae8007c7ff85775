package toolchain

import (
	"fmt"
	"os"
)

// Runtimes is equal for two environments whose PATHs lead to the same builds of
// the interpreters that a project's dependencies are compiled for.
func Runtimes(env []string, root string) (identity string) {
	for _, name := range []string{"node", "python3", "ruby", "php"} {
		path, _ := LookPath(env, root, name)
		if info, err := os.Stat(path); err == nil {
			identity += fmt.Sprintf("%q %d %d\n", realOrSame(path), info.Size(), info.ModTime().Unix())
		}
	}
	return identity
}
