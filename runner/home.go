package runner

import (
	"os"
	"path/filepath"
)

// A Home is the absolute path of the folder that holds the journal and all
// other state. It has one supervisor.
type Home string

// FindHome returns $AGENTGATE_HOME, or else agentgate in the XDG state folder.
func FindHome() (Home, error) {
	if dir := os.Getenv("AGENTGATE_HOME"); dir != "" {
		abs, err := filepath.Abs(dir)
		return Home(abs), err
	}
	state := os.Getenv("XDG_STATE_HOME")
	if !filepath.IsAbs(state) {
		user, err := os.UserHomeDir()
		if err != nil {
			return "", Failed.Errorf("there is no folder for agentgate's state: %v", err).WithHint("set AGENTGATE_HOME")
		}
		state = filepath.Join(user, ".local", "state")
	}
	return Home(filepath.Join(state, "agentgate")), nil
}

// SettingsDir returns the folder of the operator's settings, given their
// environment: $AGENTGATE_HOME, or else agentgate in the XDG configuration folder.
func (h Home) SettingsDir(getenv func(string) string) string {
	if getenv("AGENTGATE_HOME") != "" {
		return string(h)
	}
	if config := getenv("XDG_CONFIG_HOME"); filepath.IsAbs(config) {
		return filepath.Join(config, "agentgate")
	}
	return filepath.Join(getenv("HOME"), ".config", "agentgate")
}
