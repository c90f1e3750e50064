package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"
	"go.yaml.in/yaml/v3"
)

const (
	maxTOMLBytes = 64 << 10
	// maxTOMLDepth is deeper than any key that is read. What lies below it is dropped.
	maxTOMLDepth = 6
)

var tomlKey = regexp.MustCompile(`([\w-]+)["']?[ \t]*[=.\]]`)

// tomlText finds where keys are written, which the decoder does not say.
type tomlText struct {
	text    string
	offsets map[string][]int
}

// tomlAsYAML gives TOML as a tree of YAML, with its keys in their order and at their lines, so that one reader serves both.
func tomlAsYAML(text string) (*yaml.Node, error) {
	if len(text) > maxTOMLBytes {
		return nil, fmt.Errorf("it is larger than %d KiB", maxTOMLBytes>>10)
	}
	var table map[string]any
	err := toml.Unmarshal([]byte(text), &table)
	if placed, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := placed.Position()
		return nil, fmt.Errorf("line %d: %w", line, err)
	}
	if err != nil {
		return nil, err
	}
	written := tomlText{text, map[string][]int{}}
	for _, match := range tomlKey.FindAllStringSubmatchIndex(text, -1) {
		name := text[match[2]:match[3]]
		written.offsets[name] = append(written.offsets[name], match[2])
	}
	return written.node(table, 0, 0), nil
}

// node converts a value whose key is written at offset.
func (t tomlText) node(value any, offset, depth int) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode, Line: 1 + strings.Count(t.text[:offset], "\n")}
	if depth > maxTOMLDepth {
		return node
	}
	switch value := value.(type) {
	case map[string]any:
		node.Kind = yaml.MappingNode
		byPlace := func(a, b string) int { return cmp.Or(t.find(a, offset)-t.find(b, offset), strings.Compare(a, b)) }
		for _, key := range slices.SortedFunc(maps.Keys(value), byPlace) {
			at := t.find(key, offset)
			node.Content = append(node.Content, t.node(key, at, depth), t.node(value[key], at, depth+1))
		}
	case []any:
		node.Kind = yaml.SequenceNode
		for _, item := range value {
			node.Content = append(node.Content, t.node(item, offset, depth+1))
		}
	case string:
		node.Tag, node.Value = "!!str", value
	case time.Time:
		node.Value = value.Format(time.RFC3339)
	default:
		node.Value = fmt.Sprint(value)
	}
	return node
}

// find gives the first place of a key from offset on, or else offset.
func (t tomlText) find(key string, offset int) int {
	places := t.offsets[key]
	if at, _ := slices.BinarySearch(places, offset); at < len(places) {
		return places[at]
	}
	return offset
}
