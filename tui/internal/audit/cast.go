package audit

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"time"

	"agentgate/store"
	"agentgate/tui/internal/safe"
	"agentgate/tui/internal/termfilter"
	"agentgate/tui/internal/words"
)

// A cast is a recording in asciicast version 2, on its way out.
type cast struct {
	w     io.Writer
	err   error
	start time.Time
	// at never goes back, though the machine's clock may have.
	at time.Duration
	// piped is set while the task has no terminal to return its carriage.
	piped bool
	// A player writes to a terminal, so each stream passes the filter that `run` has.
	filters  map[store.Stream]*termfilter.Filter
	filtered bytes.Buffer
}

// WriteCast writes one task's output as an asciicast, with a marker at each
// proposal, decision and alert.
func WriteCast(w io.Writer, task store.Task, records Records) error {
	c := &cast{w: w, start: task.Created, piped: task.Terminal == store.Size{}, filters: map[store.Stream]*termfilter.Filter{}}
	size := task.Terminal
	if c.piped {
		size = store.Size{Columns: 80, Rows: 24}
	}
	header, err := json.Marshal(struct {
		Version   int    `json:"version"`
		Width     int    `json:"width"`
		Height    int    `json:"height"`
		Timestamp int64  `json:"timestamp"`
		IdleLimit int    `json:"idle_time_limit"`
		Title     string `json:"title"`
	}{2, size.Columns, size.Rows, task.Created.Unix(), 5, safe.Line(task.Label()) + ": " + safe.Command(task.Command)})
	if err != nil {
		return err
	}
	_, c.err = w.Write(append(header, '\n'))
	for record, err := range records {
		if err != nil {
			return err
		}
		if c.add(record); c.err != nil {
			return c.err
		}
	}
	c.reset(c.start)
	return c.err
}

func (c *cast) add(r store.Record) {
	switch e := r.Event.(type) {
	case store.Output:
		for _, chunk := range e.Chunks {
			c.chunk(chunk)
		}
		if e.Cut {
			c.aside(r.Time, "the rest of the output was past limits.output, and is not recorded")
		}
	case store.Ended:
		c.reset(r.Time)
		c.event(r.Time, "m", words.Record(r))
	case store.Proposed, store.Decision, store.Undo, store.Alert:
		c.event(r.Time, "m", words.Record(r))
	}
}

func (c *cast) chunk(chunk store.Chunk) {
	switch chunk.Stream {
	case "":
		c.piped = false
		c.event(chunk.Time, "r", fmt.Sprintf("%dx%d", chunk.Size.Columns, chunk.Size.Rows))
	case store.Stdin:
		c.event(chunk.Time, "i", safe.Block(string(chunk.Data)))
	case store.Stdout, store.Stderr:
		if c.filters[chunk.Stream] == nil {
			c.filters[chunk.Stream] = termfilter.New(&c.filtered)
		}
		if c.piped {
			chunk.Data = bytes.ReplaceAll(chunk.Data, []byte("\n"), []byte("\r\n"))
		}
		_, _ = c.filters[chunk.Stream].Write(chunk.Data) // a buffer takes all
		c.show(chunk.Time)
	}
}

// reset puts the terminal back as the task found it.
func (c *cast) reset(at time.Time) {
	for _, stream := range []store.Stream{store.Stdout, store.Stderr} {
		if filter := c.filters[stream]; filter != nil {
			_ = filter.Close() // a buffer takes all
		}
	}
	clear(c.filters)
	c.show(at)
}

func (c *cast) aside(at time.Time, text string) {
	c.reset(at)
	c.event(at, "o", "\r\n("+text+")\r\n")
}

func (c *cast) show(at time.Time) {
	if c.filtered.Len() > 0 {
		c.event(at, "o", c.filtered.String())
		c.filtered.Reset()
	}
}

func (c *cast) event(at time.Time, code, data string) {
	c.at = max(c.at, at.Sub(c.start))
	text, _ := store.Text(data).MarshalJSON() // any text has an encoding
	if c.err == nil {
		_, c.err = fmt.Fprintf(c.w, "[%.6f, %q, %s]\n", c.at.Seconds(), code, text)
	}
}
