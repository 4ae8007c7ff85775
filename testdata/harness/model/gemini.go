package model

func candidate(r reply) object {
	var parts []object
	if r.text != "" || r.call == nil {
		parts = append(parts, object{"text": r.text})
	}
	if r.call != nil {
		parts = append(parts, object{"functionCall": object{"name": r.call.Name, "args": r.call.arguments}})
	}
	return object{
		"responseId": r.id, "modelVersion": r.model,
		"candidates":    []object{{"index": 0, "finishReason": "STOP", "content": object{"role": "model", "parts": parts}}},
		"usageMetadata": object{"promptTokenCount": r.in, "candidatesTokenCount": r.out, "totalTokenCount": r.in + r.out},
	}
}

func streamCandidates(s *stream, r reply) {
	if r.text != "" {
		s.words(r.text, func(word string) {
			s.data(object{
				"responseId":    r.id,
				"candidates":    []object{{"index": 0, "content": object{"role": "model", "parts": []object{{"text": word}}}}},
				"usageMetadata": object{"promptTokenCount": r.in, "totalTokenCount": r.in},
			})
		})
	}
	r.text = ""
	s.data(candidate(r))
}
