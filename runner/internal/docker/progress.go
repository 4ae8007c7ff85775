package docker

import (
	"fmt"
	"io"
	"time"

	"github.com/docker/go-units"
)

// newMeter returns a function that tells of a transfer now and then, once it has
// taken a second. Progress may be nil.
func newMeter(progress func(string), what string) func(sent, total int64) {
	next := time.Now().Add(time.Second)
	return func(sent, total int64) {
		if progress != nil && time.Now().After(next) {
			next = time.Now().Add(time.Second)
			progress(fmt.Sprintf("sending %s to the engine: %s of %s", what, units.BytesSize(float64(min(sent, total))), units.BytesSize(float64(total))))
		}
	}
}

// A counter reports how much has been written.
type counter struct {
	io.Writer
	report func(int64)
	sent   int64
}

func (c *counter) Write(p []byte) (int, error) {
	n, err := c.Writer.Write(p)
	c.sent += int64(n)
	c.report(c.sent)
	return n, err
}
