package scenario

import (
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// metadata is a file's front matter as it is written. Its text starts with an empty line, so that line numbers hold.
type metadata struct {
	text   string
	isTOML bool
}

var (
	ourYAMLKey = regexp.MustCompile(`(?m)^["']?lockstep["']?\s*:`)
	ourTOMLKey = regexp.MustCompile(`(?m)^[\s\[]*["']?lockstep["']?\s*[=.\]]`)
	faultyLine = regexp.MustCompile(`^(?:yaml: )?line (\d+): (.*)`)
	leadingTab = regexp.MustCompile(`(?m)^\t+`)
)

// cutFrontMatter blanks the front matter in lines, so that line numbers hold, and returns it.
func cutFrontMatter(lines []string) metadata {
	marker := strings.TrimRight(lines[0], " \t")
	if marker != "---" && marker != "+++" {
		return metadata{}
	}
	length := slices.IndexFunc(lines[1:], func(line string) bool { return strings.TrimRight(line, " \t") == marker })
	// A file may also open with a horizontal rule and have another further down.
	if length < 0 || slices.ContainsFunc(lines[1:1+length], func(line string) bool { return strings.HasPrefix(line, "```") }) {
		return metadata{}
	}
	front := metadata{text: "\n" + strings.Join(lines[1:1+length], "\n"), isTOML: marker == "+++"}
	clear(lines[:length+2])
	return front
}

// FrontMatter gives all the keys of a page's front matter, in YAML, TOML or JSON. The page need not be a scenario.
func FrontMatter(page []byte) (map[string]any, error) {
	source, fault := decode(page)
	if fault != nil {
		return nil, fault
	}
	// Hugo passes over blank lines before it.
	source = strings.TrimLeft(source, " \t\n")
	var values map[string]any
	if strings.HasPrefix(source, "{") && json.NewDecoder(strings.NewReader(source)).Decode(&values) == nil {
		return values, nil
	}
	err := cutFrontMatter(strings.Split(source, "\n")).decode(&values)
	return values, err
}

// decode fills a value that has the tags of package yaml.
func (m metadata) decode(value any) error {
	if !m.isTOML {
		// YAML forbids the tabs that many editors indent with.
		text := leadingTab.ReplaceAllStringFunc(m.text, func(tabs string) string { return strings.Repeat("    ", len(tabs)) })
		var root yaml.Node
		if err := yaml.Unmarshal([]byte(text), &root); err != nil || root.IsZero() {
			return err
		}
		if err := checkKeys(&root); err != nil {
			return err
		}
		return root.Decode(value)
	}
	root, err := tomlAsYAML(m.text)
	if err == nil {
		err = checkKeys(root)
	}
	if err != nil {
		return err
	}
	return root.Decode(value)
}

const maxKeys, maxRepeats = 1000, 10

// checkKeys comes before decoding, which compares each key with every other, and words an error for each pair that is equal.
func checkKeys(node *yaml.Node) error {
	if node.Kind == yaml.MappingNode && len(node.Content) > 2*maxKeys {
		return errorAt(max(node.Line, 1), "the front matter has more than %d keys side by side; take some out", maxKeys)
	}
	count := map[string]int{}
	for i, child := range node.Content {
		if isKey := node.Kind == yaml.MappingNode && i%2 == 0; isKey {
			count[child.Value]++
		}
		if count[child.Value] > maxRepeats {
			return errorAt(child.Line, "the front matter has the key %.40q again and again; keep one", child.Value)
		}
		if err := checkKeys(child); err != nil {
			return err
		}
	}
	return nil
}

// fault is nil for front matter without our key, which belongs to the author's site generator.
func (m metadata) fault(err error) *Error {
	if fault, isOurs := errors.AsType[*Error](err); isOurs {
		return fault
	}
	language, ourKey := "YAML", ourYAMLKey
	if m.isTOML {
		language, ourKey = "TOML", ourTOMLKey
	}
	if !ourKey.MatchString(m.text) {
		return nil
	}
	line, message := 1, strings.Join(strings.Fields(err.Error()), " ")
	if match := faultyLine.FindStringSubmatch(message); match != nil {
		line, _ = strconv.Atoi(match[1])
		message = match[2]
	}
	return errorAt(line, "the front matter is not valid %s (%s); mend it", language, message)
}
