package expect

import _ "embed" // For FileSchema.

// FileSchema is the JSON Schema of an expectations file, for editors.
//
//go:embed expectations.schema.json
var FileSchema string
