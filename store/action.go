package store

// An Action is what a [Command] has if it runs in a sandbox of its own, and not
// on the host. Such a command has no Program: the sandbox's PATH finds it.
type Action struct {
	Name    string `json:"name"`
	Network []Text `json:"network,omitempty"`
	// Credentials says of each where it is from, and how the command gets it.
	Credentials []Text `json:"credentials,omitempty"`
	// Stage is the sum of every path, mode and byte in which the stage that the
	// command sees differs from the task's snapshot.
	Stage Digest `json:"stage"`
	// Staged lists those paths, and StagedMore counts the ones left off the list.
	Staged     []StagedFile `json:"staged,omitempty"`
	StagedMore int          `json:"staged_more,omitempty"`
	// History is set if git's commits, refs or index differ too. They are not listed.
	History bool `json:"history,omitempty"`
}

// A StagedFile is how one path that an action sees differs from the snapshot.
type StagedFile struct {
	Path   Text   `json:"path"`
	Status Status `json:"status"`
	// Note tells of a link, a folder or a mode.
	Note Text `json:"note,omitempty"`
	// Lines are those of a diff: each starts with +, -, a space or @.
	Lines []Text `json:"lines,omitempty"`
	// Unshown is set for a file that is not text, or too long to show.
	Unshown bool `json:"unshown,omitempty"`
}
