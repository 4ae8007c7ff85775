package hostfile

import "strings"

// Within reports whether name is folder or lies below it, by their text alone.
// Both must be clean. Nothing is within "".
func Within(name, folder string) bool {
	rest, ok := strings.CutPrefix(name, folder)
	return ok && folder != "" && (rest == "" || rest[0] == '/' || folder == "/")
}
