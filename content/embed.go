// Package content holds the built-in course's order and its pages, a folder per chapter.
package content

import "embed"

// Files are what is in this folder, by path. The course reads only the Markdown that README.md leads to;
// agendas/ is for trainers.
//
//go:embed *
var Files embed.FS
