package land

import (
	"cmp"

	"agentgate/runner/internal/crash"
	"agentgate/store"
)

// swapAll puts every step into effect: removals, then folders, then the rest.
func (a *apply) swapAll() error {
	steps := func(writes bool) error {
		for i, step := range a.Steps {
			if step.To.Exists() == writes {
				if err := a.swap(string(step.Path), step.From, a.temps[i], writes); err != nil {
					return explain(err, string(step.Path))
				}
				crash.At("land.swap")
			}
		}
		return nil
	}
	if err := steps(false); err != nil {
		return err
	}
	for _, folder := range a.NewFolders {
		if err := a.disk.makeFolder(string(folder.Path), folder.Mode); err != nil {
			return explain(err, string(folder.Path))
		}
		crash.At("land.folder")
	}
	return steps(true)
}

// swap moves what stands at p to temp, provided that it is want, and if fill is
// set moves what temp held to p. An empty folder counts as nothing.
//
// What was moved out is checked again, where no editor will save to it any
// more. So a save that slips in after the first check is put back, not lost.
func (a *apply) swap(p string, want store.Entry, temp string, fill bool) error {
	holds := func(name string) (spot, error) {
		now, err := a.disk.look(name)
		if err == nil && (now.entry != want || now.odd != "" || now.blocker != "" || now.folder && !a.disk.hollow(name)) {
			err = movedOn(p)
		}
		return now, err
	}
	now, err := holds(p)
	switch {
	case err != nil:
		return err
	case !now.taken():
		return a.disk.move(temp, p)
	case fill:
		err = a.disk.exchange(temp, p)
	default:
		err = a.disk.move(p, temp)
	}
	if err != nil {
		return err
	}
	if _, err = holds(temp); err == nil {
		return nil
	} else if fill {
		return cmp.Or(a.disk.exchange(temp, p), err)
	}
	return cmp.Or(a.disk.move(temp, p), err)
}
