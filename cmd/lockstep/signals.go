package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

// termination is the cause of a context that SIGTERM ended. It leaves time to finish.
type termination struct {
	// patience ends at the next signal.
	patience context.Context
}

func (termination) Error() string { return "terminated" }

func (termination) Unwrap() error { return context.Canceled }

// untilSignal gives a context that the first signal ends. It listens for as long as the process lives.
func untilSignal() context.Context {
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	patience, losePatience := context.WithCancel(context.Background())
	ctx, end := context.WithCancelCause(patience)
	go func() {
		defer losePatience()
		if <-signals == syscall.SIGTERM {
			end(termination{patience})
			<-signals
		}
	}()
	return ctx
}
