package usage

import "encoding/json"

// figures is the union of the providers' usage objects.
type figures struct {
	// Anthropic, whose input leaves the cache out, and OpenAI's Responses.
	Input        amount  `json:"input_tokens"`
	Output       amount  `json:"output_tokens"`
	CacheWritten amount  `json:"cache_creation_input_tokens"`
	CacheRead    amount  `json:"cache_read_input_tokens"`
	InputDetails details `json:"input_tokens_details"`

	// Chat completions.
	Prompt        amount  `json:"prompt_tokens"`
	Completion    amount  `json:"completion_tokens"`
	PromptDetails details `json:"prompt_tokens_details"`

	// Gemini.
	PromptCount   amount `json:"promptTokenCount"`
	ToolCount     amount `json:"toolUsePromptTokenCount"`
	CachedCount   amount `json:"cachedContentTokenCount"`
	AnswerCount   amount `json:"candidatesTokenCount"`
	ThoughtsCount amount `json:"thoughtsTokenCount"`
}

type details struct {
	Cached amount `json:"cached_tokens"`
}

// An amount only grows as it is decoded again, since a stream repeats running
// totals, and its later events may leave one out or give it as zero.
type amount int64

func (a *amount) UnmarshalJSON(text []byte) error {
	const most = 1e10 // so that no sum overflows
	var n float64
	if json.Unmarshal(text, &n) == nil {
		*a = max(*a, amount(min(max(n, 0), most)))
	}
	return nil
}

func (f *figures) reply() Reply {
	// Proxies that translate between the APIs give some figures under two names.
	among := max(f.InputDetails.Cached, f.PromptDetails.Cached, f.CachedCount)
	read := max(f.Input+f.CacheWritten+f.CacheRead, f.Prompt, f.PromptCount+f.ToolCount)
	cached := min(max(among, f.CacheRead), read)
	return Reply{Input: int64(read - cached), Cached: int64(cached), Output: int64(max(f.Output, f.Completion, f.AnswerCount+f.ThoughtsCount))}
}

// A counter gathers the figures of the reply that is passing.
type counter struct {
	tally   Tally
	figures figures
	model   string
	// begun is set while there is a reply to tell of.
	begun bool
}

func (c *counter) take(object []byte) {
	before := c.figures.reply().Total()
	_ = json.Unmarshal(object, &c.figures) // a member of another type spoils no other
	if more := c.figures.reply().Total() - before; more > 0 {
		c.begun = true
		c.tally.Grew(more)
	}
}

func (c *counter) end() {
	if c.begun {
		reply := c.figures.reply()
		reply.Model = c.model
		c.tally.Replied(reply)
	}
	*c = counter{tally: c.tally}
}
