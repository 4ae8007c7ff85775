package toolchain

import (
	"archive/tar"
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agentgate/boundary/hostfile"
)

// systemFolders are links into /usr on some hosts, and folders on others.
func systemFolders() []string {
	return []string{"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/nix/store", "/gnu/store"}
}

// etcMounts are the parts of /etc that tools need and that change as software is
// installed. None is meant for private keys, accounts or a registry's login.
func etcMounts() []string {
	paths := []string{
		"/etc/alternatives", "/etc/ld.so.cache", "/etc/fonts", "/etc/php",
		"/etc/ssl/certs", "/etc/ca-certificates/extracted", "/etc/crypto-policies",
		"/etc/pki/ca-trust", "/etc/pki/java", "/etc/pki/tls/certs",
	}
	etc, _ := os.Open("/etc")
	defer etc.Close()
	names, _ := etc.Readdirnames(0)
	for _, name := range names {
		if strings.HasPrefix(name, "java") {
			paths = append(paths, "/etc/"+name)
		}
	}
	return paths
}

// etcCopies are small public files that seldom change. They go in the image,
// because every mount slows every start.
func etcCopies() (paths []string) {
	for _, pattern := range []string{
		"os-release", "debian_version", "localtime", "timezone", "protocols", "services", "mime.types", "inputrc",
		"ld.so.conf", "ld.so.conf.d/*", "ld-musl-*.path", "ssl/openssl.cnf", "ssl/cert.pem", "pki/tls/openssl.cnf", "pki/tls/cert.pem",
		"python*/sitecustomize.py", "python3/debian_config", "maven/m2.conf", "maven/logging/*.properties",
		"R/Renviron", "R/ldpaths", "R/Makeconf", "vim/vimrc",
	} {
		matches, _ := filepath.Glob("/etc/" + pattern)
		paths = append(paths, matches...)
	}
	return paths
}

func (f *finder) showSystem() {
	for _, folder := range systemFolders() {
		if info, err := os.Lstat(folder); err == nil && info.IsDir() {
			f.mounts = append(f.mounts, Mount{folder, folder})
		}
	}
	for _, path := range etcMounts() {
		if !exists(path) {
			continue
		}
		f.mounts = append(f.mounts, Mount{realOrSame(path), path})
		if strings.HasPrefix(path, "/etc/java") {
			f.secrets = append(f.secrets, path+"/management/jmxremote.password")
		}
	}
	f.guard("/usr")
	f.guard("/usr/local")
	f.secrets = append(f.secrets, "/usr/local/var")
	if f.realHome != f.home {
		f.secrets = append(f.secrets, f.realHome) // the task's own covers only the other name
	}
}

// RootTar returns the image for tasks that name none: an empty root, laid out as
// the host's is. It is the same bytes for as long as the host stays the same.
func RootTar() []byte { return rootTar(systemFolders(), etcCopies()) }

func rootTar(folders, copies []string) []byte {
	var image imageWriter
	image.archive = tar.NewWriter(&image.data)
	for _, folder := range []string{"/dev", "/etc", "/home", "/proc", "/run", "/sys", "/tmp", "/var"} {
		image.folder(folder)
	}
	image.link("/var/tmp", "../tmp")
	for _, folder := range folders {
		if target, err := os.Readlink(folder); err == nil {
			image.link(folder, target)
		} else if exists(folder) {
			image.folder(folder)
		}
	}
	for _, path := range copies {
		info, err := os.Stat(path)
		if err != nil || !info.Mode().IsRegular() || info.Mode()&0o004 == 0 {
			continue
		}
		if resolved := realOrSame(path); hostfile.Within(resolved, "/usr") {
			image.link(path, resolved) // programs read a time zone's name from its link
		} else if content, err := os.ReadFile(path); err == nil {
			image.add(&tar.Header{Typeflag: tar.TypeReg, Name: path, Mode: 0o644}, content)
		}
	}
	_ = image.archive.Close() // it writes to memory
	return image.data.Bytes()
}

type imageWriter struct {
	data    bytes.Buffer
	archive *tar.Writer
	folders []string
}

func (w *imageWriter) folder(path string) {
	if path == "/" || slices.Contains(w.folders, path) {
		return
	}
	w.folders = append(w.folders, path)
	header := &tar.Header{Typeflag: tar.TypeDir, Name: path, Mode: 0o755}
	if path == "/tmp" {
		header.Mode = 0o1777
	}
	w.add(header, nil)
}

func (w *imageWriter) link(path, target string) {
	w.add(&tar.Header{Typeflag: tar.TypeSymlink, Name: path, Linkname: target, Mode: 0o777}, nil)
}

// add cannot fail, since it writes whole entries to memory.
func (w *imageWriter) add(header *tar.Header, content []byte) {
	w.folder(filepath.Dir(header.Name))
	header.Name, header.Size = strings.TrimPrefix(header.Name, "/"), int64(len(content))
	_ = w.archive.WriteHeader(header)
	_, _ = w.archive.Write(content)
}
