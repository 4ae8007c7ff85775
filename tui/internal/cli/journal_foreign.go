package cli

import (
	"context"
	"fmt"
	"io"

	"agentgate/store"
)

// mostShown is twice the largest content that is shown under the usual limits.
const mostShown = 64 << 20

var errTooLarge = fmt.Errorf("a content of more than %d MiB is not shown from a journal that --journal names", mostShown>>20)

// A foreign journal is one that anybody may have written and signed. What shows a
// content holds it whole, so its size is not left to that author.
type foreign struct{ store.Source }

func (f foreign) Content(ctx context.Context, d store.Digest) (io.ReadCloser, error) {
	r, err := f.Source.Content(ctx, d)
	if err != nil {
		return nil, err
	}
	return &boundedContent{r, mostShown}, nil
}

type boundedContent struct {
	io.ReadCloser
	left int
}

func (b *boundedContent) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if b.left -= n; b.left < 0 {
		return 0, errTooLarge
	}
	return n, err
}
