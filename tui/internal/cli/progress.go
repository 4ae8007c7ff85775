package cli

import (
	"fmt"
	"sync"
	"time"

	"agentgate/tui/internal/words"
)

// patience is how long work may take before it has to say so.
const patience = time.Second

// A progress tells the operator of slow work. A terminal gets one line, redrawn
// in place and erased at the end. Anything else gets only what is passed to
// update, and seldom, so that logs stay short.
type progress struct {
	updates chan string
	// stop returns once nothing more will be written. It may be called again.
	stop func()
}

func (a *app) startProgress(text string) *progress {
	quit, done := make(chan struct{}), make(chan struct{})
	p := &progress{updates: make(chan string), stop: sync.OnceFunc(func() { close(quit); <-done })}
	go func() {
		defer close(done)
		a.showProgress(text, p.updates, quit)
	}()
	return p
}

// update replaces the text, which is escaped already. It must not follow stop.
func (p *progress) update(text string) { p.updates <- text }

func (a *app) showProgress(text string, updates <-chan string, quit <-chan struct{}) {
	const eraseLine, frameTime, logTime = "\r\x1b[K", 120 * time.Millisecond, 10 * time.Second
	spinner := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	start, frames, news := a.Now(), 0, false
	timer := time.NewTimer(patience)
	defer timer.Stop()
	for {
		select {
		case text = <-updates:
			news = true
		case <-quit:
			if frames > 0 {
				fmt.Fprint(a.Err, eraseLine)
			}
			return
		case <-timer.C:
			switch {
			case a.drawsOn(a.Err):
				line := fmt.Sprintf("%c %s (%s)", spinner[frames%len(spinner)], text, words.Age(a.Now().Sub(start)))
				fmt.Fprint(a.Err, eraseLine+shorten(line, sizeOf(terminal(a.Err)).Columns-1))
				frames++
				timer.Reset(frameTime)
			case news:
				fmt.Fprintf(a.Err, "agentgate: %s\n", text)
				news = false
				timer.Reset(logTime)
			default:
				timer.Reset(patience)
			}
		}
	}
}

// slowly shows progress for as long as work takes.
func slowly[Result any](a *app, text string, work func() (Result, error)) (Result, error) {
	_ = a.out.Flush() // the error stays in out
	defer a.startProgress(text).stop()
	return work()
}
