package model

import "time"

func outputItems(r reply) []object {
	items := []object{}
	if r.text != "" {
		items = append(items, object{
			"type": "message", "id": "msg_" + r.id, "role": "assistant", "status": "completed",
			"content": []object{{"type": "output_text", "text": r.text, "annotations": []object{}}},
		})
	}
	if r.call != nil {
		item := object{
			"type": "function_call", "id": "fc_" + r.id, "call_id": "call_" + r.id, "status": "completed",
			"name": r.call.Name, "arguments": string(r.call.arguments),
		}
		if r.call.code != "" {
			item["type"], item["input"] = "custom_tool_call", r.call.code
			delete(item, "arguments")
		}
		if r.call.namespace != "" {
			item["namespace"] = r.call.namespace
		}
		items = append(items, item)
	}
	return items
}

func response(r reply) object {
	return object{
		"object": "response", "id": "resp_" + r.id, "created_at": time.Now().Unix(), "model": r.model, "status": "completed", "output": outputItems(r),
		"usage": object{
			"input_tokens": r.in, "output_tokens": r.out, "total_tokens": r.in + r.out,
			"input_tokens_details": object{"cached_tokens": 0}, "output_tokens_details": object{"reasoning_tokens": 0},
		},
	}
}

func streamResponse(s *stream, r reply) {
	start := response(reply{id: r.id, model: r.model})
	start["status"], start["usage"] = "in_progress", nil
	s.event("response.created", object{"response": start})
	for i, item := range outputItems(r) {
		empty := outputItems(r)[i]
		empty["status"] = "in_progress"
		switch item["type"] {
		case "message":
			empty["content"] = []object{}
			s.event("response.output_item.added", object{"output_index": i, "item": empty})
			s.words(r.text, func(word string) {
				s.event("response.output_text.delta", object{"output_index": i, "item_id": item["id"], "content_index": 0, "delta": word})
			})
		case "function_call":
			empty["arguments"] = ""
			s.event("response.output_item.added", object{"output_index": i, "item": empty})
			s.event("response.function_call_arguments.delta", object{"output_index": i, "item_id": item["id"], "delta": item["arguments"]})
		}
		s.event("response.output_item.done", object{"output_index": i, "item": item})
	}
	s.event("response.completed", object{"response": response(r)})
}

func toolCalls(r reply) (calls []object, finish string) {
	if r.call == nil {
		return nil, "stop"
	}
	return []object{{"index": 0, "id": "call_" + r.id, "type": "function", "function": object{"name": r.call.Name, "arguments": string(r.call.arguments)}}}, "tool_calls"
}

func completion(r reply) object {
	calls, finish := toolCalls(r)
	return object{
		"object": "chat.completion", "id": "chatcmpl-" + r.id, "created": time.Now().Unix(), "model": r.model,
		"choices": []object{{"index": 0, "finish_reason": finish, "message": object{"role": "assistant", "content": r.text, "tool_calls": calls}}},
		"usage":   object{"prompt_tokens": r.in, "completion_tokens": r.out, "total_tokens": r.in + r.out},
	}
}

func streamCompletion(s *stream, r reply) {
	chunk := func(choices ...object) {
		value := completion(r)
		value["object"], value["choices"] = "chat.completion.chunk", append([]object{}, choices...)
		if len(choices) > 0 {
			delete(value, "usage")
		}
		s.data(value)
	}
	chunk(object{"index": 0, "delta": object{"role": "assistant"}})
	s.words(r.text, func(word string) { chunk(object{"index": 0, "delta": object{"content": word}}) })
	calls, finish := toolCalls(r)
	if calls != nil {
		chunk(object{"index": 0, "delta": object{"tool_calls": calls}})
	}
	chunk(object{"index": 0, "delta": object{}, "finish_reason": finish})
	chunk()
	_, _ = s.w.Write([]byte("data: [DONE]\n\n"))
}
