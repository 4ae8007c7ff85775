package land

import (
	"cmp"
	"context"
	"io/fs"
	"maps"
	"slices"

	"agentgate/store"
)

// landing plans a wish with its folders. It lists exactly those that will be
// made and removed, outermost first, so that an undo can do the opposite.
func (p *planner) landing(ctx context.Context, w wish, umask fs.FileMode) (store.Landing, error) {
	for _, folder := range slices.Concat(w.newFolders, w.goneFolders) {
		if err := checkPath(string(folder.Path)); err != nil {
			return store.Landing{}, err
		}
	}
	if err := p.run(ctx, w.edits); err != nil {
		return store.Landing{}, err
	}
	needed, modes := pathSet{}, map[string]fs.FileMode{}
	for _, step := range p.steps {
		if step.To.Exists() {
			needed.addParents(string(step.Path))
		}
	}
	for _, folder := range w.newFolders {
		needed[string(folder.Path)], modes[string(folder.Path)] = true, folder.Mode
		needed.addParents(string(folder.Path))
	}

	l := store.Landing{Steps: p.steps}
	for _, folder := range slices.Sorted(maps.Keys(needed)) {
		switch now, err := p.view.look(folder); {
		case err != nil:
			return l, err
		case now.folder:
		case now.taken() && !p.removed[folder]:
			_ = p.clash(folder, "it stands where a folder is to be")
		default:
			l.NewFolders = append(l.NewFolders, store.Folder{Path: store.Text(folder), Mode: cmp.Or(modes[folder], 0o777&^umask)})
		}
	}
	var err error
	l.GoneFolders, err = p.emptied(w.goneFolders, needed)
	return l, err
}

// emptied returns the displaced folders, and those of gone that the steps leave
// with nothing in them.
func (p *planner) emptied(gone []store.Folder, needed pathSet) ([]store.Folder, error) {
	candidates := slices.Clone(p.displaced)
	for _, folder := range gone {
		candidates = append(candidates, string(folder.Path))
	}
	slices.Sort(candidates)

	var folders []store.Folder
	empty := pathSet{}
	for _, folder := range slices.Backward(slices.Compact(candidates)) {
		now, err := p.view.look(folder)
		if err != nil {
			return nil, err
		}
		if !now.folder || needed[folder] {
			continue
		}
		children, err := p.view.children(folder)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(children, func(child string) bool { return !p.removed[child] && !empty[child] }) {
			empty[folder] = true
			folders = append(folders, store.Folder{Path: store.Text(folder), Mode: now.mode})
		}
	}
	slices.Reverse(folders)
	return folders, nil
}
