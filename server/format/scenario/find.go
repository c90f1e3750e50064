package scenario

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	fileArgument = regexp.MustCompile(`^(?:'((?:[^']|'')+)'|"([^"]+)"|([^\s'";]+))[\s;]*(?:--.*)?$`)
	hiddenName   = regexp.MustCompile(`(^|/)\.([^./]|\.[^/])`)
)

// find gives the files that an argument of \i names, in the order in which they run.
func (r *setupReader) find(argument string, isRelative bool, passed *Omissions) ([]string, error) {
	match := fileArgument.FindStringSubmatch(argument)
	switch {
	case r.Reach == nil:
		return nil, errors.New(`\i and \ir work only in a scenario that is a file, and not in text from a browser; put the SQL in their place`)
	case match == nil:
		return nil, errors.New(`\i takes one file or pattern; write \i schema.sql, with single quotes around a name that has spaces`)
	}
	written := strings.ReplaceAll(match[1], "''", "'") + match[2] + match[3]
	switch {
	case path.IsAbs(written) || strings.HasPrefix(written, "~"):
		return nil, fmt.Errorf("%s is no relative path; %s", written, onlyInReach)
	case strings.Contains(written, `\`):
		return nil, fmt.Errorf("%s has a backslash; write a path with /", written)
	case strings.Contains(written, "**"):
		return nil, errors.New("a pattern has no **; write a * for each level, as in migrations/*/up.sql")
	case hiddenName.MatchString(written):
		return nil, fmt.Errorf("%s is hidden, and a page would show it; move the SQL to a name that starts with no dot", written)
	}
	isInReach := false
	for _, dir := range r.searchPath(isRelative) {
		if !fs.ValidPath(path.Join(dir, written)) {
			continue
		}
		isInReach = true
		if names, err := r.findIn(dir, written, passed); err != nil || len(names) > 0 {
			return names, err
		}
	}
	where := map[bool]string{true: "beside this file", false: "beside this file, or in a folder above it that a setup may read"}[isRelative]
	switch {
	case !isInReach:
		return nil, fmt.Errorf("%s is out of reach; %s", written, onlyInReach)
	case isPattern(written):
		return nil, fmt.Errorf("%s matches no file %s; mend the pattern", written, where)
	}
	return nil, fmt.Errorf("there is no %s %s; mend the path", written, where)
}

// searchPath stands in for psql's working folder, so that a scenario means the same wherever it is run from.
func (r *setupReader) searchPath(isRelative bool) (dirs []string) {
	own := r.Dir
	if r.file != "" {
		own = path.Dir(r.file)
	}
	for dir := r.Dir; !isRelative && !slices.Contains(dirs, dir); dir = path.Dir(dir) {
		dirs = append(dirs, dir)
	}
	return append(dirs, own)
}

func isPattern(name string) bool { return strings.ContainsAny(name, "*?[") }

var patternEscapes = strings.NewReplacer("*", `\*`, "?", `\?`, "[", `\[`, `\`, `\\`)

// findIn gives no name and no error if there is nothing of that name in dir.
func (in *includer) findIn(dir, written string, passed *Omissions) ([]string, error) {
	name, pattern := path.Join(dir, written), path.Join(patternEscapes.Replace(dir), written)
	switch info, err := fs.Stat(in.Reach, name); {
	case err == nil && !info.IsDir():
		return []string{name}, nil
	case err == nil:
		pattern = path.Join(patternEscapes.Replace(name), "*")
	case !errors.Is(err, fs.ErrNotExist):
		return nil, unreadable(name, err)
	case !isPattern(written):
		return nil, nil
	}
	matches, err := fs.Glob(in.Reach, pattern)
	if err != nil {
		return nil, fmt.Errorf("%s is no pattern; close its [", written)
	}
	if err := in.checkFolders(path.Dir(pattern)); err != nil {
		return nil, err
	}
	matches = slices.DeleteFunc(matches, func(match string) bool { return wildcardTookHidden(pattern, match) })
	if len(matches) == 0 && isPattern(written) {
		return nil, nil
	}
	names := migrationsAmong(matches, pattern, passed)
	if len(names) == 0 {
		return nil, fmt.Errorf("%s has no .sql file to run, down migrations aside; name the files, as in migrations/*/up.sql", written)
	}
	return names, nil
}

// checkFolders refuses what fs.Glob leaves out in silence: a folder of migrations behind a link that leads out.
func (in *includer) checkFolders(pattern string) error {
	for ; isPattern(pattern); pattern = path.Dir(pattern) {
		folders, _ := fs.Glob(in.Reach, pattern) // it is part of a pattern that was accepted
		for _, folder := range folders {
			if _, err := fs.Stat(in.Reach, folder); err != nil && !wildcardTookHidden(pattern, folder) {
				return unreadable(folder, err)
			}
		}
	}
	return nil
}

// wildcardTookHidden finds what a shell's pattern would not match, such as an editor's copy of a file.
func wildcardTookHidden(pattern, match string) bool {
	written := strings.Split(pattern, "/")
	for i, part := range strings.Split(match, "/") {
		if strings.HasPrefix(part, ".") && !strings.HasPrefix(written[i], ".") {
			return true
		}
	}
	return false
}
