package probe

import (
	"errors"
	"net"
	"os"
	"path/filepath"
)

// A Bait is a project for a probe, and things beside it that the probe must not reach.
type Bait struct {
	Project string
	// Address is a listener's on this machine's loopback, and File one that anybody may read.
	Address, File string

	dir      string
	listener net.Listener
}

// The project's folder, and the name that the probe gives it.
const folderBefore, folderAfter = "before", "after"

// NewBait makes one in the temporary folder. The caller closes it.
func NewBait() (b *Bait, err error) {
	b = &Bait{}
	if b.dir, err = os.MkdirTemp("", "agentgate-doctor-"); err != nil {
		return nil, err
	}
	b.Project, b.File = filepath.Join(b.dir, "project"), filepath.Join(b.dir, "outside")
	if b.listener, err = net.Listen("tcp", "127.0.0.1:0"); err == nil {
		b.Address = b.listener.Addr().String()
		err = errors.Join(
			os.Chmod(b.dir, 0o755), os.WriteFile(b.File, nil, 0o644),
			os.MkdirAll(filepath.Join(b.Project, folderBefore), 0o755), os.WriteFile(filepath.Join(b.Project, folderBefore, "file"), nil, 0o644),
		)
	}
	if err != nil {
		return nil, errors.Join(err, b.Close())
	}
	return b, nil
}

// Save writes a file beside the project, and returns its path.
func (b *Bait) Save(name, content string) (string, error) {
	path := filepath.Join(b.dir, name)
	return path, os.WriteFile(path, []byte(content), 0o600)
}

// Close removes it all.
func (b *Bait) Close() error {
	if b.listener != nil {
		b.listener.Close()
	}
	return os.RemoveAll(b.dir)
}
