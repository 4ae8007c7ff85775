// Package devcontainer reads the image that a project's devcontainer.json names.
// Nothing else in that file is ever acted on.
package devcontainer

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/tailscale/hujson"

	"agentgate/boundary/hostfile"
	"agentgate/boundary/policy"
	"agentgate/boundary/textfile"
	"agentgate/runner"
)

const mostBytes = 256 << 10

// A File is what matters of one. The zero File is none.
type File struct {
	// Path is relative to the project.
	Path string
	// Image is empty if the container is built, or made by Compose.
	Image string
	// Unused are the keys that it has and that would act on the host or the container.
	Unused []string
}

// Find reads the project's, from the first of the places that the format
// defines. A link may not lead out of the project.
func Find(project string) (File, error) {
	root, err := os.OpenRoot(project)
	if err != nil {
		return File{}, err
	}
	defer root.Close()
	places := []string{".devcontainer/devcontainer.json", ".devcontainer.json"}
	// Of several in subfolders an editor asks for one, so none is the project's.
	if nested, _ := fs.Glob(root.FS(), ".devcontainer/*/devcontainer.json"); len(nested) == 1 {
		places = append(places, nested...)
	}
	for _, name := range places {
		data, err := hostfile.ReadIn(root, name, mostBytes)
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
			continue
		}
		var f File
		if err == nil {
			f, err = parse(data)
		} else {
			err = errors.Unwrap(err) // the message names the file
		}
		if err != nil {
			return File{}, runner.Invalid.Errorf("%s: %v", filepath.Join(project, name), err).
				WithHint("mend it, or pass it over with `image: NAME` or `image: host` in agentgate.yaml")
		}
		f.Path = name
		return f, nil
	}
	return File{}, nil
}

func parse(data []byte) (f File, err error) {
	if data, err = textfile.Decode(data); err != nil {
		return f, err
	}
	// The parser wants a line comment ended.
	if data, err = hujson.Standardize(append(data, '\n')); err != nil {
		return f, errors.New(strings.TrimPrefix(err.Error(), "hujson: "))
	}
	var keys map[string]json.RawMessage
	if json.Unmarshal(data, &keys) != nil {
		return f, errors.New("it is not a JSON object")
	}
	if raw, named := keys["image"]; named {
		if json.Unmarshal(raw, &f.Image) != nil {
			return f, errors.New("its image is not text")
		} else if strings.Contains(f.Image, "${") {
			return f, fmt.Errorf("its image %q has a variable, and none is filled in", f.Image)
		} else if err := policy.CheckImage(f.Image); err != nil {
			return f, fmt.Errorf("%q is not the name of an image: %w", f.Image, err)
		}
	}
	acts := []string{
		"appPort", "capAdd", "containerEnv", "containerUser", "features", "forwardPorts", "mounts", "privileged",
		"remoteEnv", "remoteUser", "runArgs", "securityOpt", "workspaceMount",
		"initializeCommand", "onCreateCommand", "updateContentCommand", "postCreateCommand", "postStartCommand", "postAttachCommand",
	}
	f.Unused = slices.DeleteFunc(acts, func(key string) bool { return keys[key] == nil })
	return f, nil
}

// Mark starts the part of a trusted text that is about the file. No line of a policy can be the same.
const Mark = "--- devcontainer: only its image is used, and never its commands, mounts or features\n"

// Canonical returns what trust binds, which is nothing if there is no image.
func (f File) Canonical() string {
	if f.Image == "" {
		return ""
	}
	return Mark + "  image: " + f.Image + "\n"
}

// Notice tells the operator what is taken from the file, and what is not.
func (f File) Notice() string {
	if f.Image == "" {
		return f.Path + " names no image, and none is built from it; build one, and name it with `image` in agentgate.yaml"
	}
	notice := fmt.Sprintf("the image %s is from %s", f.Image, f.Path)
	if len(f.Unused) > 0 {
		notice += "; these keys there are never used: " + strings.Join(f.Unused, ", ")
	}
	return notice
}
