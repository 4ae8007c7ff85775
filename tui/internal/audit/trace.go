package audit

import (
	"path/filepath"
	"slices"
	"strings"
)

// A move is a rename that was made by hand, some time after a landing.
type move struct {
	from, to string
	after    int
}

// mostMoves bounds the search, each round of which reads every file that has gone.
const mostMoves = 8

// trace finds the names that a file has had. The journal tells of the renames that
// tasks made. For one by hand it looks, as git does, for a file that has gone and
// was mostly the same.
func (b *blamer) trace(landings []landing, path string, text []byte, exists func(string) bool) (moves []move) {
	for end := len(landings); len(moves) < mostMoves; {
		var first *step
		for i, l := range slices.Backward(landings[:end]) {
			found := false
			var sources []string
			for _, s := range l.steps {
				if b.paths[s.path] {
					sources = append(sources, s.source)
				}
				if s.path == path && !l.apart && !found {
					first, end, found = &s, i, true
				}
			}
			for _, source := range sources {
				b.paths[source] = true
			}
			if found {
				path = first.source
			}
		}
		if first != nil {
			text = b.text(first.from)
		}
		m, ok := b.vanished(landings[:end], path, text, exists)
		if !ok {
			break
		}
		moves, b.paths[m.from], path, end = append(moves, m), true, m.from, m.after+1
	}
	return moves
}

// vanished returns the move that best explains how text came to be at path.
func (b *blamer) vanished(landings []landing, path string, text []byte, exists func(string) bool) (best move, ok bool) {
	seen, most := map[string]bool{}, 0.5
	for i, l := range slices.Backward(landings) {
		inside := strings.HasPrefix(path, l.project+string(filepath.Separator))
		for _, s := range l.steps {
			if l.apart || seen[s.path] || b.paths[s.path] {
				continue
			}
			seen[s.path] = true
			// A file outside the project is taken only for the same one in a project that has moved.
			if len(text) == 0 || !s.to.Exists() || !inside && !strings.HasSuffix(path, "/"+string(s.name)) || exists(s.path) {
				continue
			}
			if size := int64(len(text)); text[0] != 0 && (s.to.Size > 3*size || 3*s.to.Size < size) {
				continue
			}
			missing := b.missing
			if like := likeness(b.text(s.to), text); like > most || like == most && !ok {
				best, ok, most = move{s.path, path, i}, true, like
			}
			b.missing = missing
		}
	}
	return best, ok
}
