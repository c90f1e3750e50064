package export

import (
	"context"

	"lockstep/server/check/verify"
)

// FindNeedsForSuperuser plays the runs of a superuser's export once more, on a verifier with an ordinary role.
// A server gives its visitors no other, so a run that fails here cannot be offered live.
func FindNeedsForSuperuser(ctx context.Context, ordinary verify.Verifier, runs []Run) error {
	for i, run := range runs {
		if run.Frames == nil || run.Skipped != "" || run.Failure != nil {
			continue
		}
		steps := *run.Scenario
		steps.Claims = nil // a live run checks none
		result, err := ordinary.Check(ctx, &steps)
		if err != nil {
			return err
		}
		runs[i].NeedsSuperuser = result.Failure != nil
	}
	return nil
}
