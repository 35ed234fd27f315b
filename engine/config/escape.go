package config

// Escape gives the value that a config reads back as text, with no ${NAME} in it expanded.
func Escape(text string) string { return reference.ReplaceAllString(text, "$$$0") }
