package repair

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	openai "github.com/sashabaranov/go-openai"
)

var errNonsense = errors.New("its answer was not the JSON that was asked for")

// finishReasons are the ways in which endpoints say that a model ended by itself. Some say nothing.
var finishReasons = []string{"", "null", "stop", "stop_sequence", "end_turn", "eos", "eos_token", "complete", "completed"}

// finishedText refuses an answer that was cut off, in which any JSON may be a draft or a quotation.
func finishedText(answer openai.ChatCompletionResponse) (string, error) {
	if len(answer.Choices) == 0 {
		return "", errors.New("its answer was empty")
	}
	choice := answer.Choices[0]
	if !slices.Contains(finishReasons, strings.ToLower(string(choice.FinishReason))) {
		return "", fmt.Errorf("its answer was cut off (finish_reason %.30q)", string(choice.FinishReason))
	}
	text := choice.Message.Content
	for _, part := range choice.Message.MultiContent {
		if part.Type == openai.ChatMessagePartTypeText || part.Type == "output_text" {
			text += part.Text
		}
	}
	return text, nil
}

// decodeAnswer finds the JSON object in text that may have thoughts and fences around it. Two that disagree are no answer.
func decodeAnswer(text string, result any) error {
	if _, after, thought := strings.Cut(text, "</think>"); thought {
		text = after
	} else if strings.HasPrefix(strings.TrimSpace(text), "<think>") {
		return errNonsense
	}
	answer := reflect.ValueOf(result).Elem()
	const maxTries = 200
	for range maxTries {
		start := strings.IndexByte(text, '{')
		if start < 0 && !answer.IsZero() {
			return nil
		} else if start < 0 {
			break
		}
		var object json.RawMessage
		if json.NewDecoder(strings.NewReader(text[start:])).Decode(&object) != nil {
			text = text[start+1:]
			continue
		}
		found := reflect.New(answer.Type())
		if json.Unmarshal(object, found.Interface()) != nil {
			break
		}
		if answer.IsZero() {
			answer.Set(found.Elem())
		} else if !found.Elem().IsZero() && !reflect.DeepEqual(found.Interface(), result) {
			break
		}
		text = text[start+len(object):]
	}
	return errNonsense
}
