package belongings

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"agentgate/boundary/hostfile"
	"agentgate/boundary/policy"
	"agentgate/boundary/redact"
	"agentgate/boundary/textfile"
)

// The limits on all that is copied.
const (
	mostFiles = 10_000
	mostBytes = 128 << 20
)

var errTooMuch = fmt.Errorf("it does not fit in the limit of %d files and %d MiB", mostFiles, mostBytes>>20)

// vouchedFor returns where the places lead, and the entries of those that are
// folders. A link there is the user's own, as one to their dotfiles is. A deeper
// one may have come with a download, and one in the project from a task.
func (g *gatherer) vouchedFor(places []place) (roots []string) {
	for _, p := range places {
		names := []string{p.host}
		if !p.matched && g.private(p.host, resolved(p.host)) == nil {
			entries, _ := os.ReadDir(p.host) // a file has none
			for _, entry := range entries {
				names = append(names, filepath.Join(p.host, entry.Name()))
			}
		}
		for _, name := range names {
			target := resolved(name)
			planted := hostfile.Within(resolved(filepath.Dir(name)), g.Project) && !hostfile.Within(target, g.Project)
			if g.private(name, target) == nil && !planted {
				roots = append(roots, target)
			}
		}
	}
	return roots
}

// private returns why a name, which leads to target, is not to be opened.
func (g *gatherer) private(name, target string) error {
	home, folder := resolved(g.getenv("HOME")), resolved(g.folder())
	switch {
	case holdsCredentials(filepath.Base(name)) || holdsCredentials(filepath.Base(target)):
		return errors.New("its name is that of a file of credentials")
	case hostfile.Within(home, target) || hostfile.Within(folder, target):
		return errors.New("it is a link to a folder that holds your home or your login")
	case slices.ContainsFunc(g.Hidden, func(hidden string) bool { return hostfile.Within(target, resolved(hidden)) }) || hostfile.Within(target, "/proc"):
		return errors.New("it is a link to what no task may see")
	}
	if inside, ok := strings.CutPrefix(target, g.Project+"/"); ok && g.Rules != nil && g.Rules.Read(inside).Verdict == policy.Deny {
		return errors.New("it is a link to a file of the project that the policy withholds")
	}
	for part := range strings.SplitSeq(target, "/") {
		if slices.Contains([]string{".ssh", ".gnupg", ".aws", ".azure", ".kube", ".docker", ".password-store", "keyrings", "Keychains", "gcloud"}, part) && !strings.Contains(name, "/"+part) {
			return errors.New("it is a link into a folder of credentials")
		}
	}
	return nil
}

func holdsCredentials(name string) bool {
	return slices.ContainsFunc([]string{
		".env", ".env.local", ".env.production", "*.env", ".envrc", "*.pem", "*.key", "*.p12", "*.pfx", "id_rsa", "id_ecdsa", "id_ed25519", ".netrc", ".npmrc", ".pypirc", ".pgpass",
		".git-credentials", "credentials", "*credentials.*[^d]", "*creds.json", "auth.json", "*-auth.json", "*token.json", "*tokens.json", "secrets.*[^d]", ".claude.json", "hosts.yml",
	}, func(pattern string) bool { ok, _ := path.Match(pattern, strings.ToLower(name)); return ok })
}

// open follows a name's links, if they may be followed.
func (g *gatherer) open(name string) (*os.File, error) {
	target, err := filepath.EvalSymlinks(name)
	if err != nil {
		return nil, errors.New("it is a link that leads nowhere")
	} else if err := g.private(name, target); err != nil {
		return nil, err
	} else if !slices.ContainsFunc(g.roots, func(root string) bool { return hostfile.Within(target, root) }) {
		return nil, errors.New("it is a link that leads out of your set-up")
	}
	if info, err := os.Stat(target); err == nil && !info.IsDir() && !info.Mode().IsRegular() {
		return nil, errors.New("it is neither a file nor a folder")
	}
	return os.OpenFile(target, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOFOLLOW, 0)
}

func (g *gatherer) item(p place) {
	if files := g.copy(p.host, "", nil); files != nil {
		g.Items = append(g.Items, Item{Path: p.inside, Files: files})
	}
}

// copy returns the files at a name, which is at inside in its item. Above are the
// folders that led to it. An item or an entry of one, such as a skill, comes whole
// or not at all if there is no room.
func (g *gatherer) copy(name, inside string, above []string) []File {
	room, slots, left := g.room, g.slots, len(g.Left)
	files, err := g.walk(name, inside, above)
	if g.room < 0 || g.slots < 0 {
		if len(above) > 1 {
			return nil
		}
		g.room, g.slots, g.Left, files, err = room, slots, g.Left[:left], nil, errTooMuch
	}
	if err != nil {
		g.leave(name, "", reason(err))
	}
	return files
}

func reason(err error) string {
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return "it cannot be read: " + failed.Err.Error()
	}
	return err.Error()
}

func (g *gatherer) walk(name, inside string, above []string) (files []File, err error) {
	g.slots--
	file, err := g.open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		if g.room -= info.Size(); g.room < 0 {
			return nil, errTooMuch
		}
		data, err := io.ReadAll(io.LimitReader(file, info.Size()))
		if err == nil {
			data, err = g.masked(name, data)
		}
		if err != nil {
			return nil, err
		}
		return []File{{inside, data, info.Mode()&0o100 != 0}}, nil
	}
	if slices.Contains(above, file.Name()) {
		return nil, errors.New("it is a link to a folder that holds it")
	}
	entries, err := file.Readdirnames(0)
	slices.Sort(entries)
	for _, entry := range entries {
		if !passedOver(entry) && g.room >= 0 && g.slots >= 0 {
			files = append(files, g.copy(filepath.Join(name, entry), path.Join(inside, entry), append(above, file.Name()))...)
		}
	}
	return files, err
}

// masked returns a file's bytes as they are, unless they hold a secret.
func (g *gatherer) masked(name string, data []byte) ([]byte, error) {
	text, err := textfile.Decode(data)
	if err != nil {
		text = data
	}
	found := g.masker.Find(text)
	switch {
	case found == nil:
		return data, nil
	case bytes.IndexByte(text, 0) >= 0 || bytes.Contains(text, []byte("PRIVATE KEY-----")):
		return nil, errors.New("it holds " + found[0].What)
	}
	g.leave(name, found[0].What, "it is masked in the copy")
	var clean []byte
	done := 0
	for _, secret := range found {
		clean, done = append(append(clean, text[done:secret.Start]...), redact.Mask...), secret.End
	}
	return append(clean, text[done:]...), nil
}
