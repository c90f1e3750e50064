package library

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"strings"
)

var imageTypes = map[string]string{
	".png": "image/png", ".jpg": "image/jpeg", ".jpeg": "image/jpeg", ".gif": "image/gif",
	".webp": "image/webp", ".avif": "image/avif", ".svg": "image/svg+xml",
}

// IsHidden is true of a file or folder, named without its path, that is never read or served.
func IsHidden(name string) bool { return strings.HasPrefix(name, ".") || name == "node_modules" }

// IsMarkdown is true of a file that may hold scenarios.
func IsMarkdown(name string) bool {
	extension := strings.ToLower(path.Ext(name))
	return extension == ".md" || extension == ".mdx"
}

// ImageType is the media type of the image at this path in a folder. It is empty for what may not be served.
func ImageType(name string) string {
	for piece := range strings.SplitSeq(name, "/") {
		if IsHidden(piece) {
			return ""
		}
	}
	if !fs.ValidPath(name) {
		return ""
	}
	return imageTypes[strings.ToLower(path.Ext(name))]
}

// OpenImage opens an image that a page may show. Its error tells an author why this one is not.
func (l *Library) OpenImage(name string) (*os.File, error) {
	switch {
	case l.Dir == "" || !fs.ValidPath(name):
		return nil, errors.New("it is outside the folder")
	case ImageType(path.Base(name)) == "" && !IsHidden(path.Base(name)):
		return nil, errors.New("it is no PNG, JPEG, GIF, WebP, AVIF or SVG file")
	case ImageType(name) == "":
		return nil, errors.New("it is hidden")
	}
	// A root refuses a symbolic link that leads out of it.
	root, err := os.OpenRoot(l.Dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	info, err := root.Stat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist) || err == nil && !info.Mode().IsRegular():
		return nil, errors.New("there is no such file")
	case err != nil:
		return nil, errors.New("it cannot be read, or a symbolic link to it leaves the folder")
	}
	return root.Open(name)
}
