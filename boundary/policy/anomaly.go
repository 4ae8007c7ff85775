package policy

import "slices"

// An Anomaly is a kind of departure from a project's usual behaviour.
type Anomaly string

// The anomalies, by their keys in a policy.
const (
	Loop         Anomaly = "loop"
	Denials      Anomaly = "denials"
	NewProgram   Anomaly = "new_program"
	MassDeletion Anomaly = "mass_deletion"
	NearLimit    Anomaly = "near_limit"
	NewHost      Anomaly = "new_host"
	Outbound     Anomaly = "outbound"
)

// A Response is what to do about an anomaly. Each includes an alert.
type Response string

// The responses, mildest first.
const (
	Alert Response = "alert"
	// Tighten narrows the task to [TightenedRole].
	Tighten Response = "tighten"
	Pause   Response = "pause"
	Stop    Response = "stop"
)

// TightenedRole is the role that the response [Tighten] adds to a task.
const TightenedRole = "reader"

func responses() []Response { return []Response{Alert, Tighten, Pause, Stop} }

func anomalies() []Anomaly {
	return []Anomaly{Loop, Denials, NewProgram, MassDeletion, NearLimit, NewHost, Outbound}
}

// On returns the strongest response that any layer asks for.
func (p *Policy) On(a Anomaly) Response {
	order, strongest := responses(), 0
	for i := range p.layers {
		strongest = max(strongest, slices.Index(order, p.layers[i].anomalies[a]))
	}
	return order[strongest]
}

func (d *decoder) anomalies(v value) map[Anomaly]Response {
	chosen, known := map[Anomaly]Response{}, fields{}
	for _, a := range anomalies() {
		known[string(a)] = func(v value) { chosen[a] = oneOf(d, v, responses()...) }
	}
	d.fields(v, known)
	return chosen
}
