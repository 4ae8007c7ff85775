package store

// Tokens are what a model has read and written, by its own account.
type Tokens struct {
	// Input does not include Cached, which came from the provider's cache.
	Input  int64 `json:"input"`
	Cached int64 `json:"cached"`
	Output int64 `json:"output"`
}

// Spending is a task's use of models, over all its runs.
type Spending struct {
	// Total is the sum of the task's own tokens and of Children, which are those of its descendants.
	Total int64 `json:"total"`
	Tokens
	Children int64 `json:"children,omitempty"`
	// Uncounted is the number of replies that gave no figures.
	Uncounted int64 `json:"uncounted,omitempty"`
	// Budget is the total at which the task is paused, or zero if there is none.
	Budget int64 `json:"budget,omitempty"`
}

// Spent reports whether the budget is used up.
func (s Spending) Spent() bool { return s.Budget > 0 && s.Total >= s.Budget }

// Counted changes a task's spending: for a reply to it, for one to a descendant,
// or else because the operator has raised its budget.
type Counted struct {
	Host  Text   `json:"host,omitempty"`
	Model Text   `json:"model,omitempty"`
	Child TaskID `json:"child,omitzero"`
	// Reply is zero if it gave no figures.
	Reply Tokens `json:"reply,omitzero"`
	// Spending is the task's afterwards.
	Spending Spending `json:"spending"`
}

func (Counted) eventType() Type { return "tokens" }

// countedRows is the table of the index that holds each task's last record of tokens.
const countedRows = "c"

func (d *draft) count(t *foldedTask) error {
	d.put(key(countedRows, uint64(t.id)), d.seq)
	return nil
}

func (f folded) spending(t Task) (Spending, error) {
	var seq uint64
	if found, err := f.read(key(countedRows, uint64(t.ID)), &seq); err != nil || !found {
		return Spending{Budget: t.Limits.Tokens}, err
	}
	counted, _, err := eventAt[Counted](f, seq)
	return counted.Spending, err
}
