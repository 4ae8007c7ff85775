// Package payment takes money for orders.
package payment

import (
	"context"
	"errors"
	"fmt"
)

// ErrBusy says that the bank cannot take a charge just now.
var ErrBusy = errors.New("the bank is busy")

// A Bank takes a charge once for each key.
type Bank func(ctx context.Context, key string, cents int) error

// An Order is what a customer bought.
type Order struct {
	ID    string
	Total int
}

// Charge takes the order's total, in one try.
func Charge(ctx context.Context, bank Bank, o Order) error {
	if o.Total < 0 {
		return fmt.Errorf("order %s is empty", o.ID)
	}
	return bank(ctx, o.ID, o.Total)
}
