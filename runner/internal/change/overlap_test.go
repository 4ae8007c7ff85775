package change_test

import (
	"testing"

	"agentgate/runner/internal/change"
	"agentgate/store"
)

func TestOverlap(t *testing.T) {
	const shifted = "(seq 100 110; seq 30) >f"
	for name, c := range map[string]struct {
		one, between, other string
		want                []store.Text
	}{
		"other files":             {"echo x >>f", "", "echo x >g", nil},
		"other lines":             {"sed -i 2d f", "", "sed -i 4d f", nil},
		"the same line":           {"sed -i '2d;20d' f", "", "sed -i 20s/$/x/ f", []store.Text{"f"}},
		"the same line, moved":    {"sed -i /^5$/d f", shifted, "sed -i 's/^5$/x/' f", []store.Text{"f"}},
		"the same number, moved":  {"sed -i 16d f", shifted, "sed -i 16d f", nil},
		"a mode and an edit":      {"chmod +x f", "", "echo x >>f", nil},
		"a rename and an edit":    {"mv f g", "", "echo x >>f", []store.Text{"f"}},
		"the same new file":       {"echo 1 >g", "", "echo 2 >g", []store.Text{"g"}},
		"a new file and a folder": {"echo 1 >g", "", "mkdir g; echo 2 >g/h", []store.Text{"g"}},
	} {
		t.Run(name, func(t *testing.T) {
			one, other := start(t, "", "seq 30 >f"), start(t, "", "seq 30 >f\n"+c.between)
			other.Contents = one.contents
			one.task.sh(c.one)
			other.task.sh(c.other)
			a, b := one.change(), other.change()
			if c.between == "" {
				clear(one.contents.held) // nothing needs reading
			}
			for _, pair := range [][2]*store.Change{{a, b}, {b, a}} {
				got, err := change.Overlap(t.Context(), one.contents, pair[0], pair[1])
				check(t, err)
				equal(t, "the overlap", got, c.want)
			}
		})
	}
}
