package stage

import (
	"maps"
	"regexp"
	"strconv"
	"strings"

	"lockstep/server/protocol"
)

// Login is what a client knows of its connection.
type Login struct{ Database, User, Encoding, ServerVersion string }

// Login is that of the session's connection, or of the one that it would open.
func (s *Session) Login() Login {
	observer := s.stage.box.Observer.PgConn()
	login := Login{s.Database, s.Role, observer.ParameterStatus("client_encoding"), observer.ParameterStatus("server_version")}
	if config, err := s.stage.box.SessionConfig(s.Database, s.Name); err == nil {
		if login.Database = config.Database; s.Role == "" {
			login.User = config.User
		}
	}
	if s.conn != nil {
		login.Encoding = s.conn.Encoding()
	}
	return login
}

// Encoding is the client_encoding of a session that is connected.
func (s *Session) Encoding() string { return s.conn.Encoding() }

var digits = regexp.MustCompile(`\d+`)

// namePIDs finds the numbers in a result that are a session's process id, and came from where PostgreSQL gives one.
func (s *Session) namePIDs(result *protocol.Result) {
	var holdsPIDs []bool
	var others []int
	for i := range result.Columns {
		found := s.stage.sessionsIn(result.Rows, i)
		if len(found) == 0 || s.request == nil {
			continue
		}
		if holdsPIDs == nil {
			holdsPIDs = s.stage.PIDSources.Trace(s.request.sql, result.Columns)
		}
		switch {
		case !holdsPIDs[i]:
			others = append(others, i)
			if strings.Contains(strings.ToLower(result.Columns[i]), "pid") {
				maps.Copy(found, result.PossiblePIDs)
				result.PossiblePIDs = found
			}
		case result.PIDs == nil:
			result.PIDs = found
		default:
			maps.Copy(result.PIDs, found)
		}
	}
	if result.PIDs != nil {
		result.NotPIDs = others
	}
}

// sessionsIn names the numbers in a column that equal a session's process id.
func (s *Stage) sessionsIn(rows [][]*string, column int) map[string]string {
	found := map[string]string{}
	for _, row := range rows {
		if row[column] == nil {
			continue
		}
		for _, number := range digits.FindAllString(*row[column], -1) {
			if pid, err := strconv.ParseUint(number, 10, 32); err == nil && s.names[uint32(pid)] != "" {
				found[number] = s.names[uint32(pid)]
			}
		}
	}
	return found
}
