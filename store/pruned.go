package store

// Withheld stands for the event of a record whose header alone can be read. It
// is never recorded, and the record's Type is that of the event that it hides.
type Withheld struct {
	Why WhyWithheld `json:"withheld"`
}

// WhyWithheld says why a record has no event.
type WhyWithheld string

// The reasons for [Withheld].
const (
	WhyPruned WhyWithheld = "pruned"
	WhyLocked WhyWithheld = "locked"
)

func (Withheld) eventType() Type { return "" }
