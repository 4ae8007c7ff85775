package review

import (
	"slices"
	"sort"
	"strings"

	"agentgate/store"
	"agentgate/tui/internal/console/diffview"
)

// A tree lists a change's files by folder, after the risky ones and before what
// is not proposed. It is built when it is first needed.
type tree struct {
	files   []*diffview.File
	omitted []store.Omission

	nodes []node
	// shown holds the nodes that are not in a closed folder. cursor and top index it.
	shown       []*node
	cursor, top int
}

type nodeKind int

const (
	summaryNode nodeKind = iota
	headingNode
	folderNode
	fileNode
	omissionNode
)

type node struct {
	kind  nodeKind
	name  string
	depth int
	// from and to bound the files that it stands for.
	from, to int
	omission int
	closed   bool
	chosen   bool

	// row is the node as last drawn, in the state drawn.
	row   string
	drawn rowState
}

// risky returns how many of the files, which come first, have risks.
func (t *tree) risky() int {
	return sort.Search(len(t.files), func(i int) bool { return len(t.files[i].Risks) == 0 })
}

func (t *tree) build() {
	if t.nodes != nil {
		return
	}
	t.nodes = []node{{kind: summaryNode, name: "Summary"}}
	risky := t.risky()
	for i, f := range t.files[:risky] {
		t.nodes = append(t.nodes, node{kind: fileNode, name: string(f.Path), from: i, to: i + 1})
	}
	t.branch(risky, len(t.files), 0, 0)
	if len(t.omitted) > 0 {
		t.nodes = append(t.nodes, node{kind: headingNode, name: "Not proposed"})
	}
	for i, o := range t.omitted {
		t.nodes = append(t.nodes, node{kind: omissionNode, name: string(o.Path), omission: i})
	}
	t.list()
}

// branch adds files [from, to), whose paths share their first skip bytes. In
// order of path, the files of a folder lie together. Folders that hold only a
// folder share a row.
func (t *tree) branch(from, to, skip, depth int) {
	name := func(i int) string { return string(t.files[i].Path[skip:]) }
	for i := from; i < to; {
		first := name(i)
		size := strings.IndexByte(first, '/') + 1
		if size == 0 {
			t.nodes = append(t.nodes, node{kind: fileNode, name: first, depth: depth, from: i, to: i + 1})
			i++
			continue
		}
		end := i + 1
		for end < to && strings.HasPrefix(name(end), first[:size]) {
			end++
		}
		for {
			more := strings.IndexByte(first[size:], '/') + 1
			if more == 0 || !strings.HasPrefix(name(end-1), first[:size+more]) {
				break
			}
			size += more
		}
		t.nodes = append(t.nodes, node{kind: folderNode, name: first[:size], depth: depth, from: i, to: end})
		t.branch(i, end, skip+size, depth+1)
		i = end
	}
}

func (t *tree) list() {
	t.shown = t.shown[:0]
	var closed *node
	for i := range t.nodes {
		if n := &t.nodes[i]; closed == nil || n.depth <= closed.depth {
			if t.shown, closed = append(t.shown, n), nil; n.closed {
				closed = n
			}
		}
	}
}

func (t *tree) rows() int {
	t.build()
	return len(t.shown)
}

func (t *tree) current() *node {
	t.build()
	return t.shown[t.cursor]
}

func (t *tree) move(by int) {
	if t.cursor = min(max(t.cursor+by, 0), t.rows()-1); t.current().kind == headingNode {
		t.cursor += min(max(by, -1), 1)
	}
}

// fold closes or opens the folder at the cursor. Closing anything else goes to
// the folder that holds it.
func (t *tree) fold(closed bool) {
	n := t.current()
	if n.kind == folderNode && n.closed != closed {
		n.closed = closed
		t.list()
		return
	}
	for closed && n.depth > 0 && t.current().depth >= n.depth {
		t.cursor--
	}
}

// follow puts the cursor on what the main pane shows: a file, or the summary.
func (t *tree) follow(file int, summary bool) {
	holds := func(n *node) bool {
		if summary {
			return n.kind == summaryNode || n.kind == omissionNode
		}
		return n.from <= file && file < n.to && (n.kind == fileNode || n.closed)
	}
	if !holds(t.current()) {
		t.cursor = max(0, slices.IndexFunc(t.shown, holds))
	}
}

// toIgnored goes to the first ignored path, and reports whether there is one.
func (t *tree) toIgnored() bool {
	i := slices.IndexFunc(t.omitted, isIgnored)
	if i >= 0 {
		t.cursor = t.rows() - len(t.omitted) + i
	}
	return i >= 0
}

// chosen returns the ignored paths that are marked or, with none and if atCursor
// is set, the one at the cursor.
func (t *tree) chosen(atCursor bool) []store.Omission {
	var chosen []store.Omission
	for _, n := range t.nodes[max(0, len(t.nodes)-len(t.omitted)):] {
		if n.chosen {
			chosen = append(chosen, t.omitted[n.omission])
		}
	}
	if chosen == nil && atCursor {
		if n := t.current(); n.kind == omissionNode && isIgnored(t.omitted[n.omission]) {
			return t.omitted[n.omission : n.omission+1]
		}
	}
	return chosen
}
