package ship

import (
	"context"
	"errors"
	"fmt"
	"log"
	"slices"
	"sync"
	"time"

	"agentgate/runner"
	"agentgate/store"
)

const (
	batchRecords = 500
	batchBytes   = 1 << 20
)

// A pace is how long a courier waits.
type pace struct {
	// gather lets records that come together go together.
	gather time.Duration
	// A failure is tried again after retry, which doubles up to longestRetry.
	retry, longestRetry time.Duration
	answer              time.Duration
}

var usualPace = pace{gather: 250 * time.Millisecond, retry: 500 * time.Millisecond, longestRetry: 30 * time.Second, answer: 30 * time.Second}

// A sender speaks one protocol.
type sender interface {
	encode(message) ([]byte, error)
	// send returns nil only if the receiver has taken every message.
	send(ctx context.Context, messages [][]byte) error
}

// A courier takes the journal to one receiver. It only reads the journal, a page
// at a time, so no writer ever waits for it.
type courier struct {
	receiver
	sender   sender
	journal  *store.Journal
	policies *store.Policies
	host     string
	path     string
	pace     pace
	// most is the records in a batch. A receiver that finds one too large lowers it for that try.
	most int
	at   cursor
	// placed is set once at is known.
	placed bool

	mu    sync.Mutex
	state runner.Receiver
}

func (c *courier) status() runner.Receiver {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.state
}

func (c *courier) update(change func(*runner.Receiver)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change(&c.state)
}

func (c *courier) place(ctx context.Context) (err error) {
	if !c.placed {
		c.at, err = loadCursor(ctx, c.journal, c.path, c.fromNow)
		c.placed = err == nil
		c.update(func(s *runner.Receiver) { s.Through = c.at.Seq })
	}
	return err
}

// run delivers until ctx ends or, once leaving is closed, until it has tried all that is left.
func (c *courier) run(ctx context.Context, leaving <-chan struct{}) {
	for retry := c.pace.retry; ; {
		last := closed(leaving)
		changed := c.journal.Changed()
		err := c.catchUp(ctx)
		if ctx.Err() != nil {
			return
		}
		c.note(err)
		if last {
			return
		}
		wait := c.pace.gather
		if err != nil {
			wait, retry = retry, min(2*retry, c.pace.longestRetry)
		} else {
			retry = c.pace.retry
			select {
			case <-changed:
			case <-leaving:
			}
		}
		select {
		case <-time.After(wait):
		case <-leaving:
		}
	}
}

func closed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}

// note keeps how the last try went, and logs the start and the end of an outage.
func (c *courier) note(err error) {
	c.update(func(s *runner.Receiver) {
		switch {
		case err == nil && s.Error != "":
			log.Printf("forwarding to %s works again", c.name)
			s.Error, s.FailingSince = "", time.Time{}
		case err != nil && s.Error == "":
			log.Printf("cannot forward to %s, and will keep trying: %v", c.name, err)
			s.FailingSince = time.Now()
		}
		if err != nil {
			s.Error = store.Text(err.Error())
		}
	})
}

func (c *courier) catchUp(ctx context.Context) error {
	if err := c.place(ctx); err != nil {
		return err
	}
	if c.most = batchRecords; c.protocol == byWebhook {
		c.most = 1
	}
	query := store.RecordQuery{
		NoOutput: !slices.Contains(c.types, "output"),
		NoExecs:  !slices.Contains(c.types, "execs") && !slices.Contains(c.types, "connections"),
	}
	for {
		last, err := c.journal.Last(ctx)
		if err != nil {
			return err
		}
		query.After = c.status().Through
		page, err := c.journal.Records(ctx, query)
		if err != nil {
			return err
		}
		for rest := page; len(rest) > 0; {
			if rest, err = c.deliver(ctx, rest); err != nil {
				return err
			}
		}
		if len(page) == 0 {
			c.update(func(s *runner.Receiver) { s.Through = max(s.Through, last) })
		}
		// What came meanwhile waits to be gathered.
		if c.status().Through >= last {
			return nil
		}
	}
}

// deliver sends one batch from the front of records, and returns the rest.
func (c *courier) deliver(ctx context.Context, records []store.Record) (rest []store.Record, err error) {
	var messages [][]byte
	taken, size := 0, 0
	for ; taken < len(records) && len(messages) < c.most && size < batchBytes; taken++ {
		policy, err := c.policies.At(ctx, records[taken])
		if err != nil {
			return nil, err
		}
		if slices.Contains(c.types, records[taken].Type) {
			m, err := c.sender.encode(message{Host: c.host, Record: records[taken], Policy: policy})
			if err != nil {
				return nil, err
			}
			messages, size = append(messages, m), size+len(m)
		}
	}
	if err := c.send(ctx, messages); errors.Is(err, errTooLarge) && len(messages) > 1 {
		c.most = len(messages) / 2
		return records, nil
	} else if err != nil {
		return nil, err
	}
	last := records[taken-1]
	// Records that were only passed over are worth a write once there are many.
	if len(messages) > 0 || last.Seq-c.at.Seq > batchRecords {
		c.at = cursor{last.Seq, last.Hash}
		if err = c.at.save(c.path); err != nil {
			err = fmt.Errorf("cannot keep the cursor, so records may be sent again: %w", err)
		}
	}
	c.update(func(s *runner.Receiver) {
		if s.Through = last.Seq; len(messages) > 0 {
			s.Sent, s.LastSent = s.Sent+uint64(len(messages)), time.Now()
		}
	})
	return records[taken:], err
}

func (c *courier) send(ctx context.Context, messages [][]byte) error {
	if len(messages) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, c.pace.answer)
	defer cancel()
	err := c.sender.send(ctx, messages)
	if err != nil && ctx.Err() != nil {
		return fmt.Errorf("it did not take a batch within %s", c.pace.answer)
	}
	return err
}
