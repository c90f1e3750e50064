package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"lockstep/server/check/explore"
	"lockstep/server/format/scenario"
	"lockstep/server/site/library"
)

// laneNumber ends the name of a program's further connections.
var laneNumber = regexp.MustCompile(`_\d+$`)

// parsePrograms reads the values of --run.
func parsePrograms(flags []string) (programs []explore.Program, err error) {
	const maxNameLength = 40
	for _, flag := range flags {
		name, command, _ := strings.Cut(flag, "=")
		name = strings.TrimSpace(name)
		switch {
		case !scenario.IsSessionName(name) || len(name) > maxNameLength || strings.TrimSpace(command) == "":
			return nil, fmt.Errorf("--run takes a session's name, an equals sign and a command, as in --run 'A=./worker'; this is %q", flag)
		case name == scenario.Anyone || name == scenario.ClaimSession:
			return nil, fmt.Errorf("--run cannot name a program %s, which has a meaning of its own", name)
		case slices.ContainsFunc(programs, func(other explore.Program) bool { return other.Name == name }):
			return nil, fmt.Errorf("--run names %s twice; give each program a name of its own", name)
		case len(programs) == scenario.MaxSessions:
			return nil, fmt.Errorf("a search has at most %d programs", scenario.MaxSessions)
		}
		programs = append(programs, explore.Program{Name: name, Command: command})
	}
	for _, program := range programs {
		stem := laneNumber.ReplaceAllString(program.Name, "")
		if stem != program.Name && slices.ContainsFunc(programs, func(other explore.Program) bool { return other.Name == stem }) {
			return nil, fmt.Errorf("%s is the name of a further connection of %s; give that program another", program.Name, stem)
		}
	}
	return programs, nil
}

// readForPrograms reads the entry's file again, with the programs as its sessions.
func readForPrograms(entry *library.Entry, programs []explore.Program) error {
	var names []string
	for _, program := range programs {
		names = append(names, program.Name)
	}
	if entry.Err == scenario.ErrTooLarge {
		return nil
	}
	data, err := library.ReadFile(os.DirFS(filepath.Dir(entry.Path)), filepath.Base(entry.Path), 4*scenario.MaxFileBytes)
	entry.File, entry.Err = scenario.ParseForPrograms(entry.Folder, data, names)
	return err
}
