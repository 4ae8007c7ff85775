package change

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"agentgate/runner/internal/stage"
)

// Whatever a guest lists, a view holds only paths inside the project, each in a folder.
func FuzzListing(f *testing.F) {
	dir := f.TempDir()
	if err := os.MkdirAll(filepath.Join(dir, "a", "b"), 0o755); err != nil {
		f.Fatal(err)
	}
	f.Add([]byte(`[{"path": "a", "type": "link", "link": ".."}, {"path": "c", "type": "folder"}, {"path": "c/d", "type": "file", "size": 1}]`))
	f.Fuzz(func(t *testing.T, listing []byte) {
		var items []stage.Item
		if json.Unmarshal(listing, &items) != nil {
			return
		}
		v, err := newView(nil, newTree(dir), items)
		if err != nil {
			return
		}
		for p, item := range v.listed {
			if !filepath.IsLocal(string(p)) || filepath.Clean(string(p)) != string(p) || item.Type != stage.Absent && parent(p) != "" && v.item(parent(p)).Type != stage.Folder {
				t.Errorf("it holds %+v", item)
			}
		}
	})
}
