version: "2"
linters:
  enable: [bodyclose, copyloopvar, errorlint, gocritic, misspell, nilerr, noctx, unconvert, unparam, usestdlibvars, whitespace]
  exclusions:
    presets: [std-error-handling]
    paths: [web/node_modules]
  settings:
    errcheck:
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [lockstep]
