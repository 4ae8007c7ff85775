package supervisor

import (
	"sync"

	"agentgate/boundary/hostfile"
	"agentgate/store"
)

// arrears are the records of what has already happened, for which the disk had no
// room. The mender writes them once it has. A decision is never among them: with
// no record it has no effect. They end with the supervisor, and the next one then
// works them out as after a crash.
type arrears struct {
	mu   sync.Mutex
	owed []debt
}

type debt struct {
	task  store.TaskID
	write func() error
}

// recordPast journals what has happened. If the disk is full it fails, and does so later.
func (s *supervisor) recordPast(task store.TaskID, events ...store.Event) error {
	return s.writeOrOwe(task, func() error { return s.journal.Append(task, store.BySupervisor, events...) })
}

func (s *supervisor) writeOrOwe(task store.TaskID, write func() error) error {
	err := write()
	if hostfile.NoRoom(err) {
		s.arrears.mu.Lock()
		defer s.arrears.mu.Unlock()
		s.arrears.owed = append(s.arrears.owed, debt{task, write})
		s.wakeMender()
	}
	return err
}

// payArrears brings the journal up to date. Whoever acts on the state of a task's
// proposals calls it first, with the task's decisions locked.
func (s *supervisor) payArrears() error {
	s.arrears.mu.Lock()
	defer s.arrears.mu.Unlock()
	for len(s.arrears.owed) > 0 {
		first := s.arrears.owed[0]
		err := first.write()
		if hostfile.NoRoom(err) {
			return err
		}
		report(err)
		s.arrears.owed = s.arrears.owed[1:]
		s.tidySoon(first.task)
	}
	return nil
}

// letThrough records that an approval is about to be used. If it fails, it must not be.
func (s *supervisor) letThrough(task store.TaskID, id store.ProposalID) error {
	err := s.journal.Append(task, store.BySupervisor, store.Outcome{Proposal: id})
	if err != nil {
		report(s.recordPast(task, store.Outcome{Proposal: id, Error: "it could not be recorded, so it was not done"}))
	}
	return err
}
