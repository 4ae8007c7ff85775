package policy

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"agentgate/boundary/hostfile"
)

// The limits on a skill's folder.
const (
	maxSkillFiles = 10_000
	maxSkillBytes = 256 << 20
)

// A Skill is a folder with a SKILL.md that the policy trusts.
type Skill struct {
	Name string
	// From is the folder on the host.
	From string
	// Digest pins its content, as [DigestSkill] gives it.
	Digest string
}

func (d *decoder) skills(v value) map[string]Skill {
	const hint = "write {from: FOLDER, digest: DIGEST}; `agentgate policy digest FOLDER` prints the digest"
	skills := map[string]Skill{}
	d.entries(v, hint, func(key, v value) {
		s := Skill{Name: d.name(key)}
		d.fields(v, fields{
			"from": func(v value) { s.From = d.text(v) },
			"digest": func(v value) {
				s.Digest = d.text(v)
				if sum, ok := strings.CutPrefix(s.Digest, "sha256:"); !ok || len(sum) != 64 || strings.Trim(sum, "0123456789abcdef") != "" {
					d.fail(v, hint, "%q is not a digest", s.Digest)
				}
			},
		})
		if s.From == "" || s.Digest == "" {
			d.fail(key, hint, "%s needs both a folder and a digest", key.path)
		}
		if s.From = filepath.Clean(s.From); !filepath.IsAbs(s.From) && !hostfile.Within(s.From, "~") {
			s.From = filepath.Join(filepath.Dir(d.source.Name), s.From)
		}
		skills[s.Name] = s
	})
	return skills
}

// Skills returns the project's skills by name, without those whose digest
// another layer with a skills key does not list.
func (p *Policy) Skills() []Skill {
	var skills []Skill
	for _, name := range slices.Sorted(maps.Keys(p.layers[0].skills)) {
		s := p.layers[0].skills[name]
		if !slices.ContainsFunc(p.layers[1:], func(l layer) bool {
			return l.skills != nil && !slices.ContainsFunc(slices.Collect(maps.Values(l.skills)), func(t Skill) bool { return t.Digest == s.Digest })
		}) {
			s.From = p.expand([]string{s.From})[0]
			skills = append(skills, s)
		}
	}
	return skills
}

// Check fails unless folder holds exactly the pinned content. Check the copy
// that a task will see, as s.From may change afterwards.
func (s Skill) Check(folder string) error {
	digest, err := DigestSkill(folder)
	if err == nil && digest != s.Digest {
		return &Error{
			File: s.From, Message: fmt.Sprintf("the skill %s is not as the policy pins it", s.Name),
			Hint: "read what changed, and if you trust it, set its digest to " + digest,
		}
	}
	return err
}

// DigestSkill returns the digest of a skill's folder: of each file's path,
// content and whether it is executable. The folder may hold only files and
// folders, since a link's target could change under the same digest.
func DigestSkill(folder string) (string, error) {
	fail := func(err error) (string, error) {
		return "", &Error{File: folder, Message: "this is not a usable skill: " + err.Error(), Hint: "a skill is a folder of plain files, with a SKILL.md at its top"}
	}
	root, err := os.OpenRoot(folder + "/.") // a FIFO by its bare name would wait for a writer
	if err != nil {
		return fail(errors.Unwrap(err))
	}
	defer root.Close()
	if info, err := root.Lstat("SKILL.md"); err != nil || info.IsDir() {
		return fail(errors.New("it has no SKILL.md"))
	}
	list, files, room := sha256.New(), 0, int64(maxSkillBytes)
	err = fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if files++; files > maxSkillFiles {
			return fmt.Errorf("it is past the fixed limit of %d files", maxSkillFiles)
		}
		if entry.IsDir() {
			return nil
		}
		if !entry.Type().IsRegular() {
			return fmt.Errorf("%q is a link or a special file", name)
		}
		file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
		if err != nil {
			return err
		}
		defer file.Close()
		info, err := file.Stat()
		if err != nil {
			return err
		}
		if room -= info.Size(); room < 0 {
			return fmt.Errorf("it is past the fixed limit of %s", formatSize(maxSkillBytes))
		}
		content := sha256.New()
		if _, err := io.CopyN(content, file, info.Size()); err != nil {
			return err
		}
		fmt.Fprintf(list, "%x %t %s\x00", content.Sum(nil), info.Mode()&0o100 != 0, name)
		return nil
	})
	if err != nil {
		return fail(err)
	}
	return fmt.Sprintf("sha256:%x", list.Sum(nil)), nil
}
