package code

import (
	"slices"
	"strings"

	"reprobe/engine/source/syntax"
)

// Imports says whether a file imports one of these packages, or a part of one.
func Imports(file *syntax.File, packages ...string) bool {
	return slices.ContainsFunc(file.Imports(), func(taken syntax.Import) bool {
		module := strings.TrimPrefix(taken.Module, "node:")
		return slices.ContainsFunc(packages, func(pkg string) bool {
			return module == pkg || strings.HasPrefix(module, pkg+"/") || file.IsPython() && strings.HasPrefix(module, pkg+".")
		})
	})
}
