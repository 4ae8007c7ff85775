package sandbox

import (
	"compress/gzip"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"sync"

	"agentgate/runner"
)

// Programs gives the program for each processor, and keeps it in a home from then on.
type Programs struct {
	dir    string
	guests fs.FS

	mu        sync.Mutex
	installed map[string]Program
}

// NewPrograms takes the carried guests as files named ARCH.gz.
func NewPrograms(home string, guests fs.FS) *Programs {
	return &Programs{dir: filepath.Join(home, "sandbox"), guests: guests, installed: map[string]Program{}}
}

// Own returns the program for this machine's processor.
func (p *Programs) Own() (Program, error) { return p.For(runtime.GOARCH) }

// For returns the program for Linux on a processor, which has Go's name: a carried
// guest if there is one, and else this executable if that fits.
func (p *Programs) For(architecture string) (program Program, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if program, ok := p.installed[architecture]; ok {
		return program, nil
	}
	if packed, missing := p.guests.Open(architecture + ".gz"); missing == nil {
		defer packed.Close()
		if program, err = unpack(filepath.Join(p.dir, "program-"+architecture), packed); err != nil {
			err = fmt.Errorf("cannot unpack agentgate for sandboxes to run: %w", err)
		}
	} else if runtime.GOOS == "linux" && architecture == runtime.GOARCH {
		program, err = install(filepath.Join(p.dir, "program"))
	} else {
		err = noGuest(architecture)
	}
	if err == nil {
		p.installed[architecture] = program
	}
	return program, err
}

func noGuest(architecture string) error {
	err := runner.NotStarted.Errorf("the engine runs Linux on %s, and this agentgate is built for %s/%s and carries no guest for that",
		architecture, runtime.GOOS, runtime.GOARCH)
	if architecture != "amd64" && architecture != "arm64" {
		return err.WithHint("name an engine on amd64 or arm64")
	}
	return err.WithHint("in agentgate's source, run `make install GUESTS='amd64 arm64'`, or name another engine")
}

// unpack puts a guest into a folder below parent, unless it is there.
func unpack(parent string, packed fs.File) (Program, error) {
	// A gzip file ends with the checksum and the size of its content.
	var trailer [8]byte
	info, err := packed.Stat()
	if err == nil {
		_, err = packed.(io.ReaderAt).ReadAt(trailer[:], info.Size()-int64(len(trailer)))
	}
	if err != nil {
		return Program{}, err
	}
	program := Program{Dir: filepath.Join(parent, fmt.Sprintf("%x", trailer))}
	// A copy that a power cut left short has another size.
	if have, err := os.Stat(filepath.Join(program.Dir, "bin", "agentgate")); err == nil && have.Size() == int64(binary.LittleEndian.Uint32(trailer[4:])) {
		return program, nil
	}
	content, err := gzip.NewReader(packed)
	if err = errors.Join(err, os.RemoveAll(parent)); err != nil {
		return Program{}, err
	}
	if err := complete(program.Dir, content); err != nil {
		return Program{}, errors.Join(err, os.RemoveAll(parent))
	}
	return program, nil
}
