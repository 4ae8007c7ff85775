package gateway

// Waiting counts the connections that wait for an answer.
func (g *Gateway) Waiting() (n int) {
	g.questions.mu.Lock()
	defer g.questions.mu.Unlock()
	for _, q := range g.questions.open {
		n += q.waiters
	}
	return n
}
