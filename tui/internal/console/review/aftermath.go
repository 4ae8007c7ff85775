package review

import (
	"fmt"
	"io"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"agentgate/store"
	"agentgate/tui/internal/safe"
	"agentgate/tui/internal/words"
)

// decision says how the proposal was decided and what came of it.
func (m *Model) decision() []paragraph {
	p := m.proposal
	var said []paragraph
	if d := p.Decision; d != nil && p.State != store.Pending {
		text := sentence(safe.Line(string(d.State)) + " by " + words.Actor(p.DecidedBy))
		if len(d.Selection) > 0 {
			text += ", only " + words.Selection(d.Selection)
		}
		if d.Landing != nil && d.Landing.Commit != nil {
			text += ", as " + words.Commit(*d.Landing.Commit)
		}
		if d.Withhold {
			text += ", with its output withheld"
		}
		if d.Grant != nil {
			text += ", granting " + words.Grant(*d.Grant)
		}
		if p.State == store.Undone {
			text += ", and since undone"
		}
		if d.Reason != "" {
			text += ": " + line(d.Reason)
		}
		switch p.State {
		case store.Approved:
			said = append(said, m.success(text))
		case store.Denied:
			said = append(said, m.failure(text))
		default:
			said = append(said, m.warning(text))
		}
	}
	switch o := p.Outcome; {
	case o == nil:
	case o.Error != "" || o.ExitCode != nil && *o.ExitCode != 0:
		said = append(said, m.failure(words.Outcome(*o)))
	case o.ExitCode != nil:
		said = append(said, m.success(words.Outcome(*o)))
	}
	return said
}

// aftermath is the decision in full, for a page.
func (m *Model) aftermath() []paragraph {
	p := m.proposal
	said := m.decision()
	if p.Decision != nil && p.State != store.Pending {
		said = append(said, m.remark("at "+p.DecidedAt.Format(time.DateTime+" MST")))
	}
	said = labelled("Decision", said)
	if o := p.Outcome; o != nil {
		said = sections(said, labelled("Stdout", m.output(o.Stdout)), labelled("Stderr", m.output(o.Stderr)), labelled("Result", m.output(o.Result)))
		if o.Cut {
			said = append(said, m.remark("The limit on recorded output cut it short."))
		}
	}
	return said
}

// printed names what an approved command printed.
func (m *Model) printed() []store.Digest {
	if o := m.proposal.Outcome; o != nil {
		return []store.Digest{o.Stdout, o.Stderr, o.Result}
	}
	return nil
}

// An output is what a command or a check printed.
type output struct{ paragraphs []paragraph }

// longestOutput is how much of an output a page holds.
const longestOutput = 512 << 10

func (m *Model) output(d store.Digest) []paragraph {
	if o := m.outputs[d]; o != nil {
		return append([]paragraph(nil), o.paragraphs...)
	}
	return nil
}

// readOutputs fetches those that are new, and calls arrived for each.
func (m *Model) readOutputs(digests []store.Digest, arrived func()) tea.Cmd {
	var cmds []tea.Cmd
	for _, d := range digests {
		if d.IsZero() || m.outputs[d] != nil {
			continue
		}
		o := new(output)
		m.outputs[d] = o
		cmds = append(cmds, m.background(func() func() tea.Cmd {
			paragraphs := m.readOutput(d)
			return func() tea.Cmd {
				o.paragraphs = paragraphs
				arrived()
				return nil
			}
		}))
	}
	return tea.Batch(cmds...)
}

func (m *Model) readOutput(d store.Digest) []paragraph {
	r, err := m.reader.Content(m.ctx, d)
	var data []byte
	if err == nil {
		defer r.Close()
		data, err = io.ReadAll(io.LimitReader(r, longestOutput+1))
	}
	if err != nil {
		return []paragraph{m.failure("The output cannot be shown: " + safe.Line(err.Error()))}
	}
	paragraphs := quote("│", string(data[:min(len(data), longestOutput)]))
	if len(data) > longestOutput {
		paragraphs = append(paragraphs, m.remark(fmt.Sprintf("Only the first %s is shown. The journal holds the rest.", words.Size(longestOutput))))
	}
	return paragraphs
}
