// Lockstep-pre-commit is the hook for pre-commit. It is given flags of lockstep verify and the changed files,
// at the top of a repository, and verifies the scenarios that those files bear on.
package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

const badInput = 2

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintf(os.Stderr, "lockstep-pre-commit: %v\n", err)
		os.Exit(badInput)
	}
}

func run(args []string) error {
	// pre-commit puts the files last, with nothing to set them off.
	first := len(args)
	for first > 0 && isFileOfRepository(args[first-1]) {
		first--
	}
	flags, changed := args[:first], args[first:]
	deleted, err := deletedFiles()
	if err != nil {
		return err
	}
	tracked, err := gitNames("ls-files", "-z")
	if err != nil {
		return err
	}
	paths, err := affected(slices.Concat(changed, deleted), tracked)
	if err != nil || len(paths) == 0 {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	lockstep := filepath.Join(filepath.Dir(self), "lockstep")
	err = syscall.Exec(lockstep, slices.Concat([]string{lockstep, "verify"}, flags, []string{"--"}, paths), os.Environ())
	return fmt.Errorf("cannot run %s: %w", lockstep, err)
}

func isFileOfRepository(name string) bool {
	_, err := os.Lstat(name)
	return err == nil && filepath.IsLocal(name)
}

// deletedFiles are those of the commit being made, or of the range that is pushed or named by --from-ref.
func deletedFiles() ([]string, error) {
	change := "--cached"
	if from, to := os.Getenv("PRE_COMMIT_FROM_REF"), os.Getenv("PRE_COMMIT_TO_REF"); from != "" && to != "" {
		change = from + "..." + to
	}
	return gitNames("diff", "-z", "--name-only", "--no-renames", "--diff-filter=D", change, "--")
}

func gitNames(args ...string) ([]string, error) {
	git := exec.CommandContext(context.Background(), "git", args...)
	git.Stderr = os.Stderr
	out, err := git.Output()
	if err != nil {
		return nil, fmt.Errorf("git %s: %w", args[0], err)
	}
	return strings.FieldsFunc(string(out), func(r rune) bool { return r == 0 }), nil
}
