package diffview

import (
	"maps"

	tea "github.com/charmbracelet/bubbletea"
)

const (
	// keptBytes and keptBlocks bound what is remembered of files out of sight.
	keptBytes  = 24 << 20
	keptBlocks = 128
	// mostReads and mostTints bound the work under way, so that racing through a
	// change leaves no backlog.
	mostReads = 4
	// One tint at a time also leaves a processor free for keys.
	mostTints = 1
)

type readMsg struct {
	owner   *Model
	file    int
	content *content
	err     error
}

type tintMsg struct {
	owner *Model
	block block
	tints []tint
}

// Update takes in the model's own background work, and then starts what the
// screen still lacks. Call it after anything that may have moved the view.
func (m *Model) Update(msg tea.Msg) tea.Cmd {
	var cmd tea.Cmd
	switch msg := msg.(type) {
	case readMsg:
		if msg.owner == m {
			delete(m.reading, msg.file)
			m.keep(m.files[msg.file], msg.content, msg.err)
		}
	case tintMsg:
		if msg.owner == m {
			delete(m.tinting, msg.block)
			m.tints[msg.block] = msg.tints
		}
	case foundMsg:
		if msg.owner == m {
			cmd = m.found(msg)
		}
	}
	return tea.Batch(cmd, m.fetch())
}

func (m *Model) keep(f *File, c *content, err error) {
	if f.content != nil {
		return
	}
	if f.err = err; err == nil {
		f.content, m.bytes = c, m.bytes+c.size()
		if f.shape == nil {
			f.shape = c.shape
		}
	}
	m.restore()
}

// fetch starts on what is on screen, and then on a screenful below and above.
func (m *Model) fetch() tea.Cmd {
	if m.idle() {
		return nil
	}
	var cmds []tea.Cmd
	files, blocks := map[int]bool{}, map[block]bool{}
	want := func(p position) {
		f := m.files[p.file]
		files[p.file] = true
		if f.content == nil {
			cmds = append(cmds, m.startRead(p.file))
			return
		}
		r := m.layout(f).row(p.row)
		for s, line := range r.line {
			if r.isText() && line != none && (r.kind == changed || side(s) == after) {
				b := block{p.file, side(s), line / blockLines}
				blocks[b] = true
				cmds = append(cmds, m.startTint(b))
			}
		}
	}
	for p := range m.below(m.top, 2*m.height) {
		want(p)
	}
	for p := range m.below(m.step(m.top, -m.height), m.height) {
		want(p)
	}

	if len(m.tints) > keptBlocks {
		maps.DeleteFunc(m.tints, func(b block, _ []tint) bool { return !blocks[b] })
	}
	for i := 0; m.bytes > keptBytes && i < len(m.files); i++ {
		if f := m.files[i]; f.content != nil && !files[i] {
			m.bytes, f.content = m.bytes-f.content.size(), nil
		}
	}
	return tea.Batch(cmds...)
}

func (m *Model) startRead(index int) tea.Cmd {
	f := m.files[index]
	if !f.waiting() || m.reading[index] || len(m.reading) >= mostReads {
		return nil
	}
	m.reading[index] = true
	return func() tea.Msg {
		c, err := read(m.ctx, m.contents, f.File)
		return readMsg{m, index, c, err}
	}
}

func (m *Model) startTint(b block) tea.Cmd {
	if m.tints[b] != nil || m.tinting[b] || len(m.tinting) >= mostTints {
		return nil
	}
	m.tinting[b] = true
	f, c := m.files[b.file].File, m.files[b.file].content
	return func() tea.Msg { return tintMsg{m, b, tintBlock(m.ctx, f, c, b)} }
}

// Ready reports whether all that is on screen has been read, or has failed to be.
func (m *Model) Ready() bool {
	if len(m.files) == 0 {
		return true
	}
	for p := range m.below(m.top, m.height) {
		if m.files[p.file].waiting() {
			return false
		}
	}
	return true
}

// Retry forgets which files could not be read, so that they are tried again.
func (m *Model) Retry() {
	for _, f := range m.files {
		f.err = nil
	}
	m.restore()
}
