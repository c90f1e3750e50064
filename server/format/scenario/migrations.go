package scenario

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"lockstep/server/format/script"
)

var (
	// downFile is how golang-migrate, sqlx, Diesel, Postgrator, yoyo and Flyway name what undoes a migration.
	downFile   = regexp.MustCompile(`(?i:(^|\.)(down|undo|rollback)\.(.*\.)?\w*sql$)|^U\d[\d._]*__`)
	downFolder = regexp.MustCompile(`(?i)^(down|undo|rollback|revert)$`)
	// downSuffix counts only beside an up file, since 7_scale_down.sql may be an ordinary migration.
	downSuffix = regexp.MustCompile(`([-_])down(\.\w+)$`)
	sqlFile    = regexp.MustCompile(`(?i)\.(p|pg)?sql$`)
)

// migrationsAmong picks the files that build a schema from those that a pattern matched, and puts them in order.
func migrationsAmong(matches []string, pattern string, passed *Omissions) (names []string) {
	keys := map[string]string{}
	for _, name := range matches {
		keys[name] = orderKey(name)
	}
	slices.SortFunc(matches, func(a, b string) int { return cmp.Or(cmp.Compare(keys[a], keys[b]), cmp.Compare(a, b)) })
	for _, name := range matches {
		up := downSuffix.ReplaceAllString(name, "${1}up$2")
		isInDownFolder := downFolder.MatchString(path.Base(path.Dir(name))) && isPattern(path.Base(path.Dir(pattern)))
		switch {
		case !sqlFile.MatchString(name) && (path.Ext(name) == "" || path.Ext(name) != path.Ext(pattern)):
			passed.Add("what is no .sql file", name)
		case downFile.MatchString(path.Base(name)), isInDownFolder, up != name && keys[up] != "":
			passed.Add("down migrations", name)
		default:
			names = append(names, name)
		}
	}
	return names
}

var (
	version = regexp.MustCompile(`^[Vv]?\d+([._]\d+)*([^\pL\d]|$)`)
	number  = regexp.MustCompile(`\d+`)
)

// orderKey sorts numbers by their value, V1 before V1.1, and Flyway's repeatable migrations last.
func orderKey(name string) string {
	const width = 32
	parts := strings.Split(name, "/")
	for i, part := range parts {
		if leading := strings.TrimRightFunc(version.FindString(part), func(r rune) bool { return r < '0' || r > '9' }); leading != "" {
			part = strings.ReplaceAll(strings.ToUpper(leading), "_", ".") + " " + part[len(leading):]
		} else if strings.HasPrefix(part, "R__") {
			part = "~" + part
		}
		parts[i] = number.ReplaceAllStringFunc(part, func(digits string) string {
			return strings.Repeat("0", max(0, width-len(digits))) + digits
		})
	}
	return strings.Join(parts, "\x00")
}

// The lines that divide a migration for goose, sql-migrate, dbmate, Play, tern and MyBatis.
var (
	upMarker   = regexp.MustCompile(`(?im)^[ \t]*--+ *(\+goose +up|\+migrate +up|migrate: *up|!ups)\b`)
	downMarker = regexp.MustCompile(`(?im)^[ \t]*--+ *(\+goose +down|\+migrate +down|migrate: *down|!downs|` +
		`create above / drop below|// *@undo)\b`)
)

// passDownSection is given the text from a down marker on, and says how much of it is not run.
// A setup block runs all that stands in it, so there the marker is only pointed out.
func (r *setupReader) passDownSection(rest string) (length int) {
	if r.file == "" {
		r.scenario.PassedOver.Add(`the mark of a down section, so that its SQL runs; \i would leave it out`, fmt.Sprint("line ", r.line))
		return len(firstLine(rest))
	}
	r.scenario.PassedOver.Add("the down sections of migrations", r.file)
	if up := upMarker.FindStringIndex(rest); up != nil {
		return up[0]
	}
	return len(rest)
}

// beforeDownSection ends a statement that has no semicolon at a marker, unless that is inside a quote.
func beforeDownSection(statement string) string {
	for _, marker := range downMarker.FindAllStringIndex(statement, maxQuotedMarkers) {
		if _, _, fault := script.Scan(statement[:marker[0]], nil); fault == nil {
			return statement[:marker[0]]
		}
	}
	return statement
}

// maxQuotedMarkers keeps the work on one statement in proportion to its length.
const maxQuotedMarkers = 16
