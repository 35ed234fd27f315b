package scenario

import (
	"bytes"
	"encoding/json"
)

// UnmarshalJSON keeps each number as it was written, so that a stored step sends what it sent before.
func (s *Step) UnmarshalJSON(data []byte) error {
	type fields Step
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	return decoder.Decode((*fields)(s))
}
