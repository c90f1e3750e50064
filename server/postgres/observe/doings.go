package observe

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"lockstep/server/format/scenario"
)

const doingsDeadline = 5 * time.Second

const doingsSQL = `
SELECT pid, coalesce(state, 'starting'), coalesce(wait_event_type || ':' || wait_event, ''), coalesce(query, ''),
       pg_blocking_pids(pid) || pg_safe_snapshot_blocking_pids(pid)
FROM pg_stat_get_activity(NULL) WHERE pid = ANY($1::int[])`

type doing struct {
	PID                     uint32
	State, WaitEvent, Query string
	Blockers                []uint32
}

// Doings says what each backend is doing, after a timeout. It has a connection and a deadline of its own,
// since the timeout may have ended the usual ones.
func (o *Observer) Doings(ctx context.Context, names map[uint32]string) []string {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), doingsDeadline)
	defer cancel()
	var pids []uint32
	for pid := range names {
		pids = append(pids, pid)
	}
	var doings []doing
	conn, err := o.box.ConnectAsObserver(ctx)
	if err == nil {
		defer conn.Close(ctx)
		rows, _ := conn.Query(ctx, doingsSQL, pids)
		doings, err = pgx.CollectRows(rows, pgx.RowToStructByPos[doing])
	}
	if err != nil {
		return []string{"PostgreSQL did not say what the sessions were doing: " + err.Error()}
	}
	var lines []string
	for _, d := range doings {
		if isSession := o.nameOf(d.PID) == names[d.PID]; isSession || d.State != "idle" {
			lines = append(lines, names[d.PID]+" "+o.describe(d))
		}
	}
	slices.Sort(lines)
	return lines
}

func (o *Observer) describe(d doing) string {
	if d.Query == "" && d.State == "idle" {
		return "had run nothing"
	}
	verb := "was " + d.State + " after"
	if len(d.Blockers) > 0 {
		verb = "waited for " + strings.Join(o.namesOf(d.Blockers), ", ") + " in"
	} else if d.State == "active" {
		verb = "was running"
	}
	return fmt.Sprintf("%s `%s` (wait event: %s)", verb, scenario.Abridged(d.Query), cmp.Or(d.WaitEvent, "none"))
}
