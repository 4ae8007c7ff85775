package supervisor

import (
	"io/fs"
	"os"
	"path/filepath"

	"agentgate/runner"
	"agentgate/runner/internal/toolchain"
	"agentgate/runner/internal/wire"
)

// showSkills adds the policy's skills to a staged plan, and returns the variable
// that names them. What is checked against a pin, and shown, is a copy, which
// nothing can change afterwards.
func (p *plan) showSkills() (env []string, err error) {
	if len(p.policy.Skills()) == 0 {
		return nil, nil
	}
	copies := filepath.Join(p.box.Layers.Dir, "skills")
	if err := os.RemoveAll(copies); err != nil {
		return nil, err
	}
	for _, skill := range p.policy.Skills() {
		// The first check bounds what is copied.
		if err := skill.Check(skill.From); err != nil {
			return nil, invalidPolicy(err)
		}
		folder := filepath.Join(copies, skill.Name)
		if err := os.CopyFS(folder, os.DirFS(skill.From)); err != nil {
			return nil, runner.Invalid.Errorf("cannot copy the skill %s: %v", skill.Name, err).WithHint("check its folder, %s", skill.From)
		}
		if err := skill.Check(folder); err != nil {
			return nil, invalidPolicy(err)
		}
	}
	p.box.View.Mounts = append(p.box.View.Mounts, toolchain.Mount{Source: copies, Target: wire.SkillsDir})
	return []string{"AGENTGATE_SKILLS=" + wire.SkillsDir}, filepath.WalkDir(copies, openToAll)
}

// openToAll undoes the umask, as the task may be another user.
func openToAll(name string, entry fs.DirEntry, err error) error {
	if err != nil {
		return err
	}
	info, err := entry.Info()
	if err != nil {
		return err
	}
	if info.Mode()&0o100 != 0 {
		return os.Chmod(name, 0o755)
	}
	return os.Chmod(name, 0o644)
}
