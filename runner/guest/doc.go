// Package guest is agentgate inside a sandbox.
//
// The guest is the sandbox's first process. It starts the task's command, owns its
// terminal, watches its execs, carries its connections, reaps its children and
// reads its stage, all at the supervisor's word, over one multiplexed stream on its standard input and output. It shares
// the task's user, so the supervisor takes what it says as a claim.
//
// The same program is the agentgate command that a task can run, and the keeper of
// an engine's stages. [Play] picks among the three. Sandboxes are always Linux.
package guest
