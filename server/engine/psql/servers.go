package psql

import (
	"context"

	"lockstep/server/format/scenario"
	"lockstep/server/format/script"
	"lockstep/server/protocol"
)

var replicationNews = map[protocol.Replication]string{
	protocol.Held:      "Replication is held back.",
	protocol.Streaming: "Replication goes on.",
	protocol.Promoted:  "The standby is now a primary.",
}

// commandServers does the work of \replication, \promote and \restart.
func (l *Lane) commandServers(ctx context.Context, action script.Action) error {
	state := map[string]protocol.Replication{"hold": protocol.Held, "resume": protocol.Streaming, "": protocol.Promoted}[action.Args]
	switch {
	case action.Verb == script.Restart:
		l.echo("The primary restarts.")
		return l.stage.RestartPrimary(ctx)
	case l.stage.Replication() == "":
		l.fail(scenario.NoStandby)
	case l.stage.Replication() == protocol.Promoted:
		l.fail("the standby has been promoted, and follows the primary no more")
	default:
		l.echo(replicationNews[state])
		return l.stage.SetReplication(ctx, state)
	}
	return nil
}
