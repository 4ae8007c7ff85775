package model

func anthropicMessage(r reply) object {
	content, stop := []object{}, "end_turn"
	if r.text != "" {
		content = append(content, object{"type": "text", "text": r.text})
	}
	if r.call != nil {
		content, stop = append(content, object{"type": "tool_use", "id": "toolu_" + r.id, "name": r.call.Name, "input": r.call.arguments}), "tool_use"
	}
	return object{
		"type": "message", "id": "msg_" + r.id, "role": "assistant", "model": r.model, "content": content,
		"stop_reason": stop, "stop_sequence": nil, "usage": object{"input_tokens": r.in, "output_tokens": r.out},
	}
}

func streamAnthropic(s *stream, r reply) {
	start := anthropicMessage(reply{id: r.id, model: r.model, in: r.in, out: min(1, r.out)})
	start["stop_reason"] = nil
	s.event("message_start", object{"message": start})
	index := 0
	if r.text != "" {
		s.event("content_block_start", object{"index": 0, "content_block": object{"type": "text", "text": ""}})
		s.words(r.text, func(word string) {
			s.event("content_block_delta", object{"index": 0, "delta": object{"type": "text_delta", "text": word}})
		})
		s.event("content_block_stop", object{"index": 0})
		index++
	}
	if r.call != nil {
		s.event("content_block_start", object{"index": index, "content_block": object{"type": "tool_use", "id": "toolu_" + r.id, "name": r.call.Name, "input": object{}}})
		s.event("content_block_delta", object{"index": index, "delta": object{"type": "input_json_delta", "partial_json": string(r.call.arguments)}})
		s.event("content_block_stop", object{"index": index})
	}
	s.event("message_delta", object{"delta": object{"stop_reason": anthropicMessage(r)["stop_reason"], "stop_sequence": nil}, "usage": object{"output_tokens": r.out}})
	s.event("message_stop", object{})
}
