//go:build !crashpoints

package crash

// At marks a point at which a test may kill the process.
func At(string) {}
