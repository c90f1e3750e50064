// Package scenarios holds the built-in course's runnable Markdown, a folder per chapter.
package scenarios

import "embed"

// Files are the scenarios, by their path in this folder.
//
//go:embed */*.md
var Files embed.FS
