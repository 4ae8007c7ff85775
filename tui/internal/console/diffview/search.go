package diffview

import (
	"context"
	"regexp"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"agentgate/store"
	"agentgate/tui/internal/console/notice"
)

// A search looks through the paths and the lines that are laid out.
type search struct {
	query   string
	pattern *regexp.Regexp
	// cancel ends the look that is under way.
	cancel context.CancelFunc
	// last is the latest match.
	last match
}

// A match is where a search found its query.
type match struct {
	file int
	row  row
	side side
	extent
}

type foundMsg struct {
	owner *Model
	ctx   context.Context
	ok    bool
	match match
	// content is that of the match's file, which may not have been read before.
	content *content
	// unread counts the files that could not be looked through.
	unread int
}

// Query returns what is being searched for.
func (m *Model) Query() string { return m.search.query }

// Search marks query wherever it shows, and goes to its next match. Case
// matters only if it has a capital. The empty query ends the search.
func (m *Model) Search(query string) tea.Cmd {
	if m.search.cancel != nil {
		m.search.cancel()
	}
	if m.search = (search{query: query}); query == "" {
		return nil
	}
	pattern := regexp.QuoteMeta(strings.ToValidUTF8(query, "\ufffd"))
	if query == strings.ToLower(query) {
		pattern = "(?i)" + pattern
	}
	m.search.pattern = regexp.MustCompile(pattern)
	return m.find(1, true)
}

// NextMatch goes to the next match, or to the one before if direction is -1.
func (m *Model) NextMatch(direction int) tea.Cmd { return m.find(direction, false) }

// A hunt is one look for a match. It shares nothing that the model changes.
type hunt struct {
	pattern   *regexp.Regexp
	direction int
	// start is the row to look at first, from offset if it is a long line.
	start  position
	offset int
	files  []quarry
}

type quarry struct {
	*store.File
	plan    plan
	content *content
}

func (m *Model) find(direction int, here bool) tea.Cmd {
	if m.idle() || m.search.pattern == nil {
		return nil
	}
	if m.search.cancel != nil {
		m.search.cancel()
	}
	ctx, cancel := context.WithCancel(m.ctx)
	m.search.cancel = cancel

	h := hunt{pattern: m.search.pattern, direction: direction, start: m.cursor, files: make([]quarry, len(m.files))}
	for i, f := range m.files {
		h.files[i] = quarry{&f.File, m.plan(f), f.content}
	}
	at, last := m.place(m.cursor), m.search.last
	switch f := m.files[at.file]; {
	case here:
	case direction > 0 && last.file == at.file && last.row == at.row && f.width(at.row) > m.columns(f).text:
		h.offset = last.end
	default:
		h.start.row += direction
	}
	return notice.While("searching", func() tea.Msg {
		msg := h.run(ctx, m.contents)
		msg.owner, msg.ctx = m, ctx
		return msg
	})
}

// run goes once round the files, and so through the first one twice.
func (h hunt) run(ctx context.Context, from store.ContentReader) (msg foundMsg) {
	for i := 0; i <= len(h.files) && ctx.Err() == nil; i++ {
		file := (h.start.file + i*h.direction + len(h.files)) % len(h.files)
		q := h.files[file]
		if q.content == nil && len(q.Hunks) > 0 {
			var err error
			if q.content, err = read(ctx, from, *q.File); err != nil {
				msg.unread += min(1, len(h.files)-i)
				continue
			}
			q.plan.shape = q.content.shape
		}
		l := layOut(q.Hunks, q.plan)
		index, offset := 0, 0
		if i == 0 {
			index, offset = h.start.row, h.offset
		} else if h.direction < 0 {
			index = l.rows - 1
		}
		for ; index >= 0 && index < l.rows; index, offset = index+h.direction, 0 {
			if msg.match, msg.ok = h.look(q, l.row(index), offset); msg.ok {
				msg.match.file, msg.content = file, q.content
				return msg
			}
		}
	}
	return msg
}

func (h hunt) look(q quarry, r row, offset int) (match, bool) {
	if r.kind == fileTitle {
		return match{row: r}, h.pattern.MatchString(string(q.Path))
	}
	for s, n := range r.line {
		if !r.isText() || n == none {
			continue
		}
		line := q.content.texts[s].line(n)
		if at := h.pattern.FindStringIndex(line[min(offset, len(line)):]); at != nil {
			return match{row: r, side: side(s), extent: extent{offset + at[0], offset + at[1]}}, true
		}
	}
	return match{}, false
}

func (m *Model) found(msg foundMsg) tea.Cmd {
	switch {
	case msg.ctx.Err() != nil || m.idle():
		return nil
	case !msg.ok && msg.unread > 0:
		return notice.Say(notice.Warning, "no match for "+m.search.query+" in the files that could be read")
	case !msg.ok:
		return notice.Say(notice.Warning, "no match for "+m.search.query)
	}
	found, f := msg.match, m.files[msg.match.file]
	if msg.content != nil {
		m.keep(f, msg.content, nil)
	}
	at := place{file: found.file, row: found.row}
	if found.row.isText() {
		t, n := f.content.texts[found.side], found.row.line[found.side]
		at.offset = t.ruler(n).columnOf(t.line(n), found.start)
		if room := m.columns(f).text; m.cut && (at.offset < m.left || at.offset+len(m.search.query) >= m.left+room) {
			m.left = max(0, at.offset-room/3)
		}
	}
	m.cursor = m.locate(at)
	if m.cursor.compare(m.top) < 0 || m.distance(m.top, m.cursor) >= m.height {
		m.top = m.step(m.cursor, -m.height/3)
	}
	m.settle()
	found.row = m.place(m.cursor).row
	m.search.last = found
	return nil
}

// near returns the matches in the cells of a line that follow an offset.
func (s search) near(line string, at, cells int) []extent {
	if s.pattern == nil {
		return nil
	}
	const bytesPerCell = 4
	reach := len(s.query) * 2
	from := max(0, at-reach)
	var matches []extent
	for _, m := range s.pattern.FindAllStringIndex(line[from:min(len(line), at+cells*bytesPerCell+reach)], -1) {
		matches = append(matches, extent{from + m[0], from + m[1]})
	}
	return matches
}
