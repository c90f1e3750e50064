package main

import (
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"al.essio.dev/pkg/shellescape"
)

//go:embed first-example.md
var firstExample []byte

type initCommand struct {
	Dir string `arg:"" optional:"" default:"." help:"The folder to write it to, which is made if need be."`
}

func (c *initCommand) Run() error {
	if err := os.MkdirAll(c.Dir, 0o777); err != nil {
		return err
	}
	path := filepath.Join(c.Dir, "first-example.md")
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists already, and is left alone; name another folder", path)
	} else if err != nil {
		return err
	}
	_, err = file.Write(firstExample)
	if err := errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	fmt.Printf(nextCommands, path, shellescape.Quote(path), shellescape.Quote(c.Dir))
	return nil
}

const nextCommands = `Wrote %[1]s.

Hold it to what PostgreSQL does:
  lockstep verify %[2]s
Step through it in a browser:
  lockstep serve %[3]s
Draw it:
  lockstep render %[2]s --out first-example.svg
After you change its steps, have the answers written in:
  lockstep verify %[2]s --update
`
