package inputs

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"reprobe/engine/source/syntax"
)

const sqlName = "(?:\\w+\\.)?[\"`\\[]?(\\w+)[\"`\\]]?"

var (
	createTable   = regexp.MustCompile(`(?i)create\s+table\s+(?:if\s+not\s+exists\s+)?` + sqlName + `\s*\(`)
	sqlComment    = regexp.MustCompile(`--[^\n]*|\\\n`)
	sqlColumn     = regexp.MustCompile(`^` + sqlName + `\s*(\w*)(?:\s+varying)?\s*(?:\(\s*(\d+)\s*\))?`)
	sqlConstraint = regexp.MustCompile(
		`(?i)^(?:constraint\s+\S+\s+)?(primary\s+key|foreign\s+key|unique|check|key|index)\b[^(]*\(\s*` + sqlName + `\s*(,?)`,
	)
	sqlReference = regexp.MustCompile(`(?i)references\s+` + sqlName)
	sqlChoices   = regexp.MustCompile(`(?i)\b(?:in|enum)\s*\(\s*('[^)]*)\)`)
	sqlLimit     = regexp.MustCompile(`(?i)check\s*\(.*?(>=?|between)\s*(-?[\d.]+)(?:\s+and\s+(?:\w+\s*<=\s*)?(-?[\d.]+))?`)
	prismaBlock  = regexp.MustCompile(`(?ms)^\s*(model|enum)\s+(\w+)\s*\{(.*?)^\s*\}`)
	prismaLink   = regexp.MustCompile(`fields:\s*\[(\w+)\]`)
	prismaLength = regexp.MustCompile(`Char\((\d+)\)`)
)

func (c *catalog) readSchemaFiles(project *syntax.Project) {
	for _, path := range project.SchemaFiles() {
		text, _ := project.Read(path) // One that cannot be read only says nothing.
		if strings.HasSuffix(path, ".prisma") {
			c.readPrisma(string(text))
		} else {
			c.readSQL(string(text))
		}
	}
	for _, file := range project.Files() {
		c.readSQL(string(file.Source))
	}
}

func (c *catalog) readSQL(text string) {
	if !strings.Contains(text, "TABLE") && !strings.Contains(text, "create table") {
		return
	}
	for _, at := range createTable.FindAllStringSubmatchIndex(text, maxItems) {
		const longest = 20_000
		var columns []Field
		var order []string
		for _, definition := range splitList(sqlComment.ReplaceAllString(text[at[1]:min(at[1]+longest, len(text))], "")) {
			if constraint := sqlConstraint.FindStringSubmatch(definition); constraint != nil {
				if i := slices.IndexFunc(columns, func(f Field) bool { return f.Name == constraint[2] }); i >= 0 && constraint[3] == "" {
					columns[i].applySQL(definition)
				}
			} else if parts := sqlColumn.FindStringSubmatch(definition); parts != nil {
				column := Field{Name: parts[1], Presence: Optional}
				column.applyRule(strings.ToLower(parts[2]), numberIn(parts[3]))
				column.applySQL(definition[len(parts[1]):])
				columns, order = append(columns, column), append(order, column.Name)
			}
		}
		c.add(text[at[2]:at[3]], columns).order = order
	}
}

func numberIn(text string) any {
	if number, err := strconv.ParseFloat(text, 64); err == nil {
		return number
	}
	return nil
}

func (f *Field) applySQL(definition string) {
	lower := strings.ToLower(definition)
	if strings.Contains(lower, "not null") && !strings.Contains(lower, "default") && !strings.Contains(lower, "increment") {
		f.Presence = Required
	}
	f.Unique = f.Unique || strings.Contains(lower, "unique") || strings.Contains(lower, "primary key")
	if match := sqlReference.FindStringSubmatch(definition); match != nil {
		f.Refers = match[1]
	}
	if match := sqlChoices.FindStringSubmatch(definition); match != nil {
		for choice := range strings.SplitSeq(match[1], ",") {
			f.Type, f.Enum = String, append(f.Enum, strings.Trim(choice, "' \t\n"))
		}
	}
	if match := sqlLimit.FindStringSubmatch(definition); match != nil {
		f.applyRule(cmp.Or(map[string]string{">": "gt"}[match[1]], "min"), numberIn(match[2]))
		f.applyRule("max", numberIn(match[3]))
	}
}

// splitList splits at the commas outside parentheses, up to the one that closes the list.
func splitList(text string) []string {
	var items []string
	depth, start := 0, 0
	for i, char := range text {
		switch {
		case char == '(':
			depth++
		case char == ')' && depth > 0:
			depth--
		case char == ')' || char == ',' && depth == 0:
			// The list may be written as several strings.
			items, start = append(items, strings.TrimLeft(strings.TrimSpace(text[start:i]), "'\"+ \t\r\n")), i+1
			if char == ')' {
				return items
			}
		}
	}
	return items
}

func (c *catalog) readPrisma(text string) {
	blocks := prismaBlock.FindAllStringSubmatch(text, maxItems)
	enums := map[string][]any{}
	for _, block := range blocks {
		for line := range strings.Lines(block[3]) {
			if words := strings.Fields(line); block[1] == "enum" && len(words) > 0 && fieldName.MatchString(words[0]) {
				enums[block[2]] = append(enums[block[2]], words[0])
			}
		}
	}
	for _, block := range blocks {
		if block[1] == "model" {
			c.add(block[2], prismaColumns(block[3], enums))
		}
	}
}

func prismaColumns(block string, enums map[string][]any) []Field {
	var columns []Field
	refers := map[string]string{}
	for line := range strings.Lines(block) {
		words := strings.Fields(line)
		if len(words) < 2 || !fieldName.MatchString(words[0]) {
			continue
		}
		kind := strings.TrimRight(words[1], "?[]")
		column := Field{Name: words[0], Presence: Required, Shape: Shape{Unique: strings.Contains(line, "@unique")}}
		if link := prismaLink.FindStringSubmatch(line); link != nil {
			refers[link[1]] = kind
		}
		if enums[kind] != nil {
			column.applyRule("enum", enums[kind])
		} else if slices.Contains(strings.Fields("String Int BigInt Float Decimal Boolean DateTime Json"), kind) {
			column.applyRule(kind)
		} else {
			continue
		}
		if length := prismaLength.FindStringSubmatch(line); length != nil {
			column.applyRule("max", numberIn(length[1]))
		}
		if strings.HasSuffix(words[1], "[]") {
			column.Shape = Shape{Type: Array, Items: new(column.Shape)}
		}
		if kind != words[1] || strings.Contains(line, "@default") || strings.Contains(line, "@updatedAt") {
			column.Presence = Optional
		}
		columns = append(columns, column)
	}
	for i := range columns {
		columns[i].Refers = refers[columns[i].Name]
	}
	return columns
}
