package proxy

import (
	"regexp"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/jackc/pgx/v5/pgtype"

	"lockstep/server/format/script"
	"lockstep/server/postgres/wire"
)

const (
	// maxKeptBytes bounds the text of a visitor's statements and portals. Each also costs entryBytes.
	maxKeptBytes = 32 << 20
	entryBytes   = 200
	// openingBytes is enough for a statement's first words, after a comment.
	openingBytes = 2000
)

// catalog has a connection's prepared statements and portals, by name.
type catalog struct {
	statements map[string]*statement
	portals    map[string]*portal
	// These count the memory that each map takes.
	statementBytes, portalBytes int
	values                      *wire.Values
}

type statement struct {
	sql string
	// declared are the types that the client gave, and described those that the server has told it.
	declared, described []uint32
}

// portal is a statement with its values.
type portal struct {
	// sql has the values filled in, and source is as it was sent.
	sql, source string
	opening     script.Words
	// cursor is the name that it is shown under, if its rows are fetched in pieces.
	cursor string
	hasRun bool
}

func newCatalog() catalog {
	return catalog{statements: map[string]*statement{}, portals: map[string]*portal{}, values: wire.NewValues()}
}

func (c *catalog) keptBytes() int { return c.statementBytes + c.portalBytes }

// setStatement removes it if it is nil.
func (c *catalog) setStatement(name string, to *statement) {
	if old := c.statements[name]; old != nil {
		c.statementBytes -= entryBytes + len(name) + len(old.sql)
		delete(c.statements, name)
	}
	if to != nil {
		c.statementBytes += entryBytes + len(name) + len(to.sql)
		c.statements[name] = to
	}
}

// setPortal removes it if it is nil.
func (c *catalog) setPortal(name string, to *portal) {
	if old := c.portals[name]; old != nil {
		c.portalBytes -= entryBytes + len(name) + len(old.sql) + len(old.source)
		delete(c.portals, name)
	}
	if to != nil {
		c.portalBytes += entryBytes + len(name) + len(to.sql) + len(to.source)
		c.portals[name] = to
	}
}

// learn goes by the messages that the server accepted.
func (c *catalog) learn(step *Step, isInTransaction bool) {
	for _, message := range step.request.Messages {
		if !message.IsAnswered {
			continue
		}
		switch m := message.Decoded.(type) {
		case *pgproto3.Parse:
			c.setStatement(m.Name, &statement{sql: m.Query, declared: m.ParameterOIDs})
		case *pgproto3.Bind:
			c.setPortal(m.DestinationPortal, step.bound)
		case *pgproto3.Describe:
			if described := c.statements[m.Name]; described != nil && m.ObjectType == 'S' {
				described.described = message.ParameterTypes
			}
		case *pgproto3.Close:
			if m.ObjectType == 'S' {
				c.setStatement(m.Name, nil)
			} else {
				c.setPortal(m.Name, nil)
			}
		}
	}
	if name, isOne := deallocated(step.request.SQL); !step.request.HasFailed && isOne && name != "all" {
		c.setStatement(name, nil)
	} else if !step.request.HasFailed && isOne {
		c.statements, c.statementBytes = map[string]*statement{}, 0
	}
	if !isInTransaction {
		clear(c.portals)
		c.portalBytes = 0
	}
}

var deallocation = regexp.MustCompile(`^(?i:\s*(?:deallocate(?:\s+prepare)?\s+(?:"([^"]+)"|(\w+))|discard\s+(all))[\s;]*)$`)

func deallocated(sql string) (name string, isOne bool) {
	if len(sql) > openingBytes || !strings.ContainsAny(strings.TrimSpace(sql + ";")[:1], "Dd") {
		return "", false
	}
	match := deallocation.FindStringSubmatch(sql)
	if match == nil {
		return "", false
	}
	return match[1] + strings.ToLower(match[2]+match[3]), true
}

// isDeallocation reports whether the SQL drops a statement that no step has made.
func (c *catalog) isDeallocation(sql string) bool {
	name, isOne := deallocated(sql)
	return isOne && c.statements[name] != nil
}

// portalOf is the one that the piece binds or runs, or nil.
func (c *catalog) portalOf(p piece) *portal {
	bind, execute := find[*pgproto3.Bind](p), find[*pgproto3.Execute](p)
	switch {
	case bind == nil && execute == nil:
		return nil
	case bind == nil && c.portals[execute.Portal] == nil:
		return &portal{cursor: pgx.Identifier{execute.Portal}.Sanitize()} // DECLARE may have made it
	case bind == nil:
		return c.portals[execute.Portal]
	}
	prepared := c.statements[bind.PreparedStatement]
	if parse := find[*pgproto3.Parse](p); parse != nil && parse.Name == bind.PreparedStatement {
		prepared = &statement{sql: parse.Query, declared: parse.ParameterOIDs}
	}
	made := &portal{}
	if prepared != nil {
		room := wire.MaxMessageBytes // one value may stand in many places
		made.source, made.sql = prepared.sql, script.FillParameters(prepared.sql, func(number int) (literal string) {
			if room > 0 {
				literal = c.literal(prepared, bind, number-1)
			}
			room -= len(literal)
			return literal
		})
	} else {
		made.sql = c.executeSQL(bind)
	}
	if made.opening = script.WordsOf(made.sql[:min(len(made.sql), openingBytes)]); len(made.opening) == 0 {
		made.opening = script.WordsOf(made.sql)
	}
	made.opening = slices.Clone(made.opening[:min(len(made.opening), 2)])
	return made
}

// executeSQL is for a statement that PREPARE has made, or nothing has.
func (c *catalog) executeSQL(bind *pgproto3.Bind) string {
	sql := "EXECUTE " + pgx.Identifier{bind.PreparedStatement}.Sanitize()
	var values []string
	for i := range bind.Parameters {
		values = append(values, c.literal(&statement{}, bind, i))
	}
	if values != nil {
		sql += "(" + strings.Join(values, ", ") + ")"
	}
	return sql
}

func (p *portal) canBeCursor() bool {
	return p.opening.StartWith("select", "values", "table", "with", "(") &&
		!script.WordsOf(p.sql).Outer().Mention("into", "set", "delete")
}

// prepareSQL takes the locks that a Parse does, and fails as it does. Any other statement fails there only by its syntax.
func (c *catalog) prepareSQL(name string, parse *pgproto3.Parse) string {
	if !script.WordsOf(parse.Query).StartWith("select", "values", "table", "with", "(", "insert", "update", "delete", "merge") {
		return parse.Query
	}
	var types []string
	for _, oid := range parse.ParameterOIDs {
		if types = append(types, c.values.TypeName(oid)); types[len(types)-1] == "" {
			types[len(types)-1] = "unknown"
		}
	}
	if types != nil {
		name += "(" + strings.Join(types, ", ") + ")"
	}
	return "PREPARE " + name + " AS " + parse.Query
}

func at[T any](list []T, i int) (item T) {
	if i < len(list) {
		return list[i]
	}
	return item
}

// literal is empty if there is no such parameter. It has a cast only where the client gave a type that the text would not.
func (c *catalog) literal(prepared *statement, bind *pgproto3.Bind, i int) string {
	if i < 0 || i >= len(bind.Parameters) {
		return ""
	}
	declared, cast := at(prepared.declared, i), ""
	oid := max(declared, at(prepared.described, i))
	if name := c.values.TypeName(declared); name != "" && declared != pgtype.UnknownOID {
		cast = "::" + name
	}
	if bind.Parameters[i] == nil {
		return "NULL" + cast
	}
	text, format := string(bind.Parameters[i]), at(bind.ParameterFormatCodes, i)
	if len(bind.ParameterFormatCodes) == 1 {
		format = bind.ParameterFormatCodes[0]
	}
	if format == pgproto3.BinaryFormat {
		text = c.values.Text(oid, bind.Parameters[i])
	}
	digits, isNegative := strings.CutPrefix(text, "-")
	isInteger := (oid == pgtype.Int2OID || oid == pgtype.Int4OID || oid == pgtype.Int8OID) && digits != "" &&
		strings.Trim(digits, "0123456789") == ""
	switch {
	case isInteger && isNegative:
		return "(" + text + ")"
	case isInteger:
		return text
	case oid == pgtype.BoolOID && (text == "t" || strings.EqualFold(text, "true")):
		return "true"
	case oid == pgtype.BoolOID && (text == "f" || strings.EqualFold(text, "false")):
		return "false"
	case oid == pgtype.TextOID || oid == pgtype.VarcharOID:
		cast = ""
	}
	return script.Literal(strings.ReplaceAll(text, "\x00", "\uFFFD")) + cast
}
