set -eu
sed -i -e 's/in one try/and retries a busy bank/' -e 's/Total < 0/Total <= 0/' -e '/return bank(/,$d' payment/charge.go
cat >>payment/charge.go <<'GO'
	var err error
	for try := range 3 {
		// The same key each time, so nobody pays twice.
		err = bank(ctx, o.ID, o.Total)
		if !errors.Is(err, ErrBusy) {
			return err
		}
		backOff(ctx, try)
	}
	return fmt.Errorf("charging %s: %w", o.ID, err)
}
GO
cat >payment/retry.go <<'GO'
package payment

import (
	"context"
	"time"
)

func backOff(ctx context.Context, try int) {
	select {
	case <-ctx.Done():
	case <-time.After(50 * time.Millisecond << try):
	}
}
GO
cat >payment/retry_test.go <<'GO'
package payment

import (
	"context"
	"testing"
)

func TestBusyBank(t *testing.T) {
	tries := 0
	bank := func(context.Context, string, int) error {
		if tries++; tries < 3 {
			return ErrBusy
		}
		return nil
	}
	if err := Charge(context.Background(), bank, Order{"a", 5}); err != nil {
		t.Fatal(err)
	}
}
GO
git add . && git commit -q -m 'Retry when the bank is busy'
