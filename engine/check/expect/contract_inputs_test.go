package expect

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOperationsSayWhatTheyTake(t *testing.T) {
	for written, want := range map[string]string{
		`openapi: 3.0.3
paths:
  /boats/{id}:
    parameters: [{name: id, in: path, required: true, schema: {type: integer}, example: 7}]
    put:
      parameters: [{name: X-Club, in: header, schema: {type: string}}, {$ref: "#/missing"}]
      requestBody:
        content:
          text/plain: {}
          application/json: {schema: {$ref: "#/components/schemas/Boat"}}
components:
  schemas:
    Boat:
      required: [id, name]
      properties: {id: {type: integer, readOnly: true}, seats: {type: integer, minimum: 1}, name: {type: string, example: Ada}}
`: "json {seats?: integer 1.., name!: string e.g. Ada} path {id!: integer e.g. 7} headers {x-club?: string}",
		`swagger: "2.0"
paths:
  /boats:
    post:
      parameters: [{name: boat, in: body, schema: {required: [name], properties: {name: {type: string}}}}, {name: sort, in: query, enum: [new]}]
`: "json {name!: string} query {sort?: string (new)}",
		`swagger: "2.0"
paths:
  /photos:
    post:
      parameters: [{name: photo, in: formData, type: file, required: true}, {name: caption, in: formData, type: string, maxLength: 9}]
`: "multipart {photo!: file, caption?: string ..9}",
	} {
		assert.Equal(t, want, document(t, map[string]string{"openapi.yaml": written}).Routes()[0].Inputs().String())
	}
}
