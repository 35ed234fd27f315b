package main

import (
	"encoding/json"
	"io"
	"os"
	"path/filepath"
)

func printJSON(w io.Writer, document any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(document)
}

// appDir gives the absolute folder that a command's optional DIR argument names.
func appDir(args []string) (string, error) {
	dir := "."
	if len(args) > 0 {
		dir = args[0]
	}
	info, err := os.Stat(dir)
	switch {
	case os.IsNotExist(err):
		return "", usageErrorf("there is no folder %s", dir)
	case err != nil:
		return "", usageErrorf("%w", err)
	case !info.IsDir():
		return "", usageErrorf("%s is a file; give the app's folder", dir)
	}
	return filepath.Abs(dir)
}
