package toolchain

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"agentgate/boundary/hostfile"
)

func TestAProgramComesWithItsPackages(t *testing.T) {
	home := realOrSame(t.TempDir())
	packages, bin := home+"/.bun/install/global/node_modules", home+"/.bun/bin"
	script, planted := packages+"/bot/bin/bot.js", home+"/project/bin/bot"
	for _, file := range []string{script, planted, bin + "/bun"} {
		if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, []byte("#!/usr/bin/env -S A=1 node --x\n"), 0o755)); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.Symlink(script, bin+"/bot"); err != nil {
		t.Fatal(err)
	}
	for image, want := range map[bool]string{false: bin + "/bot", true: script} {
		o := Options{Env: []string{"HOME=" + home, "PATH=" + filepath.Dir(planted) + ":" + bin}, Project: home + "/project", Image: image}
		view, err := Find(o)
		path, found := LookPath(o.Env, o.Project, "bot")
		if err != nil || !found {
			t.Fatal(found, err)
		}
		program, shown := view.Show(o, path)
		if !shown || program.Path != want || program.Interpreter != "node" {
			t.Errorf("image %v: got %+v", image, program)
		}
		if !slices.ContainsFunc(view.Mounts, func(m Mount) bool { return hostfile.Within(packages, m.Target) }) {
			t.Errorf("image %v: its packages are not among %v", image, view.Mounts)
		}
	}
}
