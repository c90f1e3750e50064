package psql

import "lockstep/server/format/script"

// A search asks ahead whether a step is a turn.

// ReachesServer reports whether the lane would send anything for this step, were it given it now.
func (l *Lane) ReachesServer(input script.Input) bool {
	if input.Is(script.Wait, script.Cancel) {
		return l.IsBusy() || input.AwaitsDisconnect() && l.IsConnected()
	}
	if input.GoesOn() {
		return l.Place() != nil
	}
	return !l.isStopped && l.wouldSend(input)
}

func (l *Lane) wouldSend(input script.Input) bool {
	if input.Is(script.Endretry) {
		return l.hasFailedAttempt()
	}
	mayBeActive := l.branches.Active() || input.Is(script.Crash) && !l.branches.Skips(script.Crash)
	for _, action := range input.Actions {
		mayBeActive = mayBeActive || action.Verb.IsBranching()
		if mayBeActive && (!action.Verb.IsLocal() || l.mayStop(action)) {
			return true
		}
	}
	return false
}

// mayStop reports whether a command that sends nothing could fail, and so end the connection.
func (l *Lane) mayStop(action script.Action) bool {
	if !l.stopsOnError() || !l.IsConnected() {
		return false
	}
	if l.variables.RefusalToFill(action.Args) != "" || l.refusal(action.Verb, l.variables.Arguments(action.Args)) != "" {
		return true
	}
	return action.Verb == script.Retry && l.InTransaction()
}
