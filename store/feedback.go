package store

// Told records that an agent took the operator's feedback on some changes into its
// conversation, or with Error that it could not be resumed for that.
type Told struct {
	Proposals []ProposalID `json:"proposals"`
	Error     Text         `json:"error,omitempty"`
}

func (Told) eventType() Type { return "feedback" }

// AsksForMore reports whether a decision on a change has its agent work on: a
// denial with a reason or comments, or the approval of a part.
func (d Decision) AsksForMore() bool {
	return d.State == Denied && (d.Reason != "" || len(d.Comments) > 0) || d.State == Approved && len(d.Selection) > 0
}
