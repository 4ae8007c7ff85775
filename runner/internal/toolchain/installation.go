package toolchain

import (
	"path/filepath"
	"slices"
	"strings"
)

// installationOf returns the folder to show whole for the programs in bin, if
// it is known to hold software and nothing else.
func installationOf(bin string) string {
	if before, after, ok := strings.Cut(bin, "/lib/node_modules/"); ok && after != "" {
		return before + "/lib/node_modules"
	}
	if before, _, ok := strings.Cut(bin+"/", "/Cellar/"); ok {
		return before
	}
	if isInstallation(bin) {
		return bin
	}
	if prefix := filepath.Dir(bin); isBin(bin) && isInstallation(prefix) {
		return prefix
	}
	if rest, ok := strings.CutPrefix(bin, "/opt/"); ok {
		name, _, _ := strings.Cut(rest, "/")
		return "/opt/" + name
	}
	return ""
}

func isBin(folder string) bool {
	return slices.Contains([]string{"bin", "sbin", "condabin"}, filepath.Base(folder))
}

// isInstallation recognises a toolchain by its files.
func isInstallation(prefix string) bool {
	if isShared(prefix) {
		return false
	}
	return slices.ContainsFunc([]string{
		"pkg/tool",           // Go
		"include/node",       // Node.js, from nvm, fnm or an archive
		"lib/rustlib",        // Rust
		"lib/jvm.cfg",        // Java
		"conda-meta",         // conda and mamba
		"Cellar",             // Homebrew
		"lib/std/std.zig",    // Zig
		"host/fxr",           // .NET
		"bin/m2.conf",        // Maven
		"bin/cache/dart-sdk", // Flutter
	}, func(sign string) bool { return exists(filepath.Join(prefix, sign)) }) || isVirtualEnv(prefix)
}

// isVirtualEnv passes over one that was made at the top of a repository.
func isVirtualEnv(prefix string) bool {
	return exists(prefix+"/pyvenv.cfg") && !exists(prefix+"/.git")
}

// isShared reports ~/.local, where software lies beside keyrings and histories.
func isShared(prefix string) bool { return filepath.Base(prefix) == ".local" }

func (f *finder) showInstallation(prefix string) bool {
	if !f.show(prefix) {
		return false
	}
	if f.first("installation", prefix) {
		f.guard(prefix)
		f.guardEach(prefix + "/envs/*")
		f.secrets = append(f.secrets, prefix+"/var", prefix+"/run") // its services' data and sockets
		if exists(prefix + "/pyvenv.cfg") {
			f.eachLink(realOrSame(prefix+"/bin"), f.showProgram) // its interpreter is elsewhere
		}
	}
	return true
}

// showAround shows bin's installation, or failing that, only the libraries beside it.
func (f *finder) showAround(bin string) {
	if !f.first("around", bin) {
		return
	}
	if prefix := installationOf(bin); prefix != "" && f.showInstallation(prefix) {
		return
	}
	prefix := filepath.Dir(bin)
	// In a repository or the home folder, "lib" is the operator's own work.
	if !isBin(bin) || prefix == f.home || prefix == f.realHome || exists(prefix+"/.git") {
		return
	}
	beside := []string{"lib", "lib64", "libexec", "include"}
	if !isShared(prefix) {
		beside = append(beside, "share")
	}
	for _, name := range beside {
		f.show(filepath.Join(prefix, name))
	}
}
