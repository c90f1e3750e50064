version: "2"
run:
  build-tags: [adoption, drivers, libraries]
linters:
  enable: [bodyclose, copyloopvar, depguard, errorlint, gocritic, lll, misspell, nilerr, noctx, unconvert, unparam, usestdlibvars, whitespace]
  exclusions:
    presets: [std-error-handling]
    paths: [node_modules]
    rules:
      - {path: _test\.go, linters: [lll]} # a case in a table is one line
      - {source: ' ts:"', linters: [lll]} # a tag cannot be wrapped
  settings:
    # Each layer imports only those before it. Tests may reach further.
    depguard:
      rules:
        protocol:
          files: ["**/server/protocol/**", "!$test"]
          list-mode: lax
          allow: [lockstep/server/protocol]
          deny: [{pkg: lockstep/server, desc: it is in a later layer}, {pkg: lockstep/web, desc: it is in a later layer}]
        format:
          files: ["**/server/format/**", "!$test"]
          list-mode: lax
          allow: [lockstep/server/protocol, lockstep/server/format]
          deny: [{pkg: lockstep/server, desc: it is in a later layer}, {pkg: lockstep/web, desc: it is in a later layer}]
        postgres:
          files: ["**/server/postgres/**", "!$test"]
          list-mode: lax
          allow: [lockstep/server/protocol, lockstep/server/format, lockstep/server/postgres]
          deny: [{pkg: lockstep/server, desc: it is in a later layer}, {pkg: lockstep/web, desc: it is in a later layer}]
        engine:
          files: ["**/server/engine/**", "!$test"]
          list-mode: lax
          allow: [lockstep/server/protocol, lockstep/server/format, lockstep/server/postgres, lockstep/server/engine]
          deny: [{pkg: lockstep/server, desc: it is in a later layer}, {pkg: lockstep/web, desc: it is in a later layer}]
        site:
          files: ["**/server/site/**", "!$test"]
          list-mode: lax
          allow: [lockstep/server/protocol, lockstep/server/format, lockstep/server/postgres, lockstep/server/engine, lockstep/server/site]
          deny: [{pkg: lockstep/server, desc: it is in a later layer}, {pkg: lockstep/web, desc: it is in a later layer}]
        check:
          files: ["**/server/check/**", "!$test"]
          list-mode: lax
          allow: [lockstep/server/protocol, lockstep/server/format, lockstep/server/postgres, lockstep/server/engine, lockstep/server/site, lockstep/server/check]
          deny: [{pkg: lockstep/server, desc: it is in a later layer}, {pkg: lockstep/web, desc: it is in a later layer}]
        live:
          files: ["**/server/live/**", "!$test"]
          list-mode: lax
          allow: [lockstep/server/protocol, lockstep/server/format, lockstep/server/postgres, lockstep/server/engine, lockstep/server/site, lockstep/server/check, lockstep/server/live]
          deny: [{pkg: lockstep/server, desc: it is in a later layer}, {pkg: lockstep/web, desc: it is in a later layer}]
        room:
          files: ["**/server/room/**", "!$test"]
          list-mode: lax
          allow: [lockstep/server/protocol, lockstep/server/format, lockstep/server/postgres, lockstep/server/engine, lockstep/server/site, lockstep/server/check, lockstep/server/live, lockstep/server/room]
          deny: [{pkg: lockstep/server, desc: it is in a later layer}, {pkg: lockstep/web, desc: it is in a later layer}]
        web:
          files: ["**/web/*.go", "!$test"]
          list-mode: lax
          allow: [lockstep/server/protocol, lockstep/server/format, lockstep/server/postgres, lockstep/server/engine, lockstep/server/site, lockstep/server/check, lockstep/server/live, lockstep/server/room]
          deny: [{pkg: lockstep/server, desc: it is in a later layer}]
        export:
          files: ["**/server/export/**", "!$test"]
          list-mode: lax
          allow: [lockstep/server/protocol, lockstep/server/format, lockstep/server/postgres, lockstep/server/engine, lockstep/server/site, lockstep/server/check, lockstep/server/live, lockstep/server/room, lockstep/server/export]
          deny: [{pkg: lockstep/server, desc: it is in a later layer}]
    lll:
      line-length: 140
    errcheck:
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [lockstep]
