// Package static holds what browsers download. `npm run build` in web/ makes dist/ from css/ and web/src.
package static

import "embed"

// Files are the bundle, the fonts and the icon, by their path in this folder.
//
//go:embed dist fonts icon.svg
var Files embed.FS
