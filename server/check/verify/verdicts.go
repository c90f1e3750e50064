package verify

import (
	"context"
	"log/slog"
	"sync"

	"lockstep/server/postgres/sandbox"
	"lockstep/server/site/library"
)

// Verdict is what a real run on this server said about a scenario. The zero Verdict is one that is not known yet.
type Verdict struct {
	// State is verified, failed or skipped. It is unverified if the scenario could not be tried.
	State   string `json:"state"`
	Version string `json:"version"`
	Message string `json:"message,omitempty"`
	// PassedOver is as in a Result.
	PassedOver []string `json:"passed_over,omitempty"`
	// Failure is set if State is failed.
	Failure *Failure `json:"-"`
}

// Verdict is the result as a page tells it.
func (r Result) Verdict() Verdict {
	switch {
	case r.Failure != nil:
		return Verdict{State: "failed", Version: r.Version, Message: "line " + r.Failure.Error(), Failure: r.Failure, PassedOver: r.PassedOver}
	case r.Skipped != "":
		return Verdict{State: "skipped", Version: r.Version, Message: r.Skipped}
	}
	return Verdict{State: "verified", Version: r.Version, Message: r.Caveat(), PassedOver: r.PassedOver}
}

// Verdicts checks one scenario at a time, and remembers each verdict until the file, or one that it includes, changes.
// It is safe for concurrent use.
type Verdicts struct {
	verifier Verifier
	// checking holds a token during a check. Those who wait for it go in the order in which they came.
	checking chan struct{}

	mu    sync.Mutex
	known map[partID]knownVerdict
	// failed is closed, and replaced, at each failure.
	failed chan struct{}
}

type partID struct {
	file string
	part int
}

type knownVerdict struct {
	Verdict
	version string
}

// NewVerdicts checks nothing until a verdict is awaited.
func NewVerdicts(verifier Verifier) *Verdicts {
	return &Verdicts{verifier: verifier, checking: make(chan struct{}, 1), known: map[partID]knownVerdict{}, failed: make(chan struct{})}
}

// Known returns the verdict on a part that the file has, without waiting for one.
func (v *Verdicts) Known(entry *library.Entry, part int) Verdict {
	v.mu.Lock()
	defer v.mu.Unlock()
	if known := v.known[partID{entry.ID, part}]; known.version == entry.File.Version() {
		return known.Verdict
	}
	return Verdict{}
}

// Await checks a part that the file has, unless its verdict is known. It fails only when ctx ends.
// A fault of our own, such as a server that does not start, says nothing about the scenario.
// It is therefore not remembered, and the next call tries again.
func (v *Verdicts) Await(ctx context.Context, entry *library.Entry, part int) (Verdict, error) {
	if known := v.Known(entry, part); known.State != "" {
		return known, nil
	}
	select {
	case v.checking <- struct{}{}:
		defer func() { <-v.checking }()
	case <-ctx.Done():
		return Verdict{}, ctx.Err()
	}
	// Someone ahead of us may have asked for the same.
	if known := v.Known(entry, part); known.State != "" {
		return known, nil
	}
	result, err := v.verifier.Check(ctx, entry.Part(part))
	if ctx.Err() != nil {
		return Verdict{}, ctx.Err()
	}
	if err != nil {
		slog.Warn("a scenario could not be verified", "file", entry.Path, "error", err)
		return Verdict{State: "unverified", Version: result.Version, Message: sandbox.ForVisitor(err)}, nil
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	v.known[partID{entry.ID, part}] = knownVerdict{result.Verdict(), entry.File.Version()}
	if result.Failure != nil {
		close(v.failed)
		v.failed = make(chan struct{})
	}
	return result.Verdict(), nil
}

// NextFailure is closed once one more scenario is known to fail.
func (v *Verdicts) NextFailure() <-chan struct{} {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.failed
}
