package change

import (
	"cmp"
	"context"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

const (
	// readers is how many files cross to or from a stage at once, which hides
	// the round trip that each takes.
	readers = 8
	// differs is how many files are compared at once, each whole in memory.
	differs = 2
)

// each calls do for every item, on so many goroutines, until one call fails.
func each[T any](ctx context.Context, workers int, items []T, do func(context.Context, T) error) error {
	group, ctx := errgroup.WithContext(ctx)
	var taken atomic.Int64
	for range min(workers, len(items)) {
		group.Go(func() error {
			for i := taken.Add(1) - 1; i < int64(len(items)); i = taken.Add(1) - 1 {
				if err := cmp.Or(ctx.Err(), do(ctx, items[i])); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}
