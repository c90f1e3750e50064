GOLANGCI_LINT ?= golangci-lint
GENERATED = 'web/*_templ.go' static web/src/generated

PYTHON_TOOLS = .tools/python/bin
# JavaScript and Python outside web/.
PROGRAMS = $(wildcard drivers examples)
LIBRARY_TOOLS = .tools/libraries/bin
ADOPTION_TOOLS = .tools/adoption/bin
GENERATOR_TOOLS = .tools/generators/bin

.PHONY: test test-adoption test-browsers test-drivers test-generators test-libraries record-libraries libraries lint-libraries check generate fresh lint

# These and their tests start no goroutine, so the race detector would only slow them down.
SEQUENTIAL = ./server/format/... ./server/site/agenda ./server/site/course ./server/site/lesson ./server/site/library

# Every test but those of the targets below, against real PostgreSQL and real Chromium.
# A program with the race detector otherwise sleeps for a second as it ends.
test: export GORACE += atexit_sleep_ms=0
test: web/node_modules
	go test $(SEQUENTIAL)
	go test -race -p 2 -timeout 40m $$(go list ./... | grep -vxF "$$(go list $(SEQUENTIAL))")
	cd web && npm run test:unit
	go build -race -o .tools/lockstep-race ./cmd/lockstep
	cd web && LOCKSTEP_BIN='$(CURDIR)/.tools/lockstep-race' npm test

# The main journeys in Firefox and WebKit, over https behind nginx and over plain http.
test-browsers: web/node_modules
	@.ci/system-packages browsers
	cd web && npm run test:browsers

# Real clients and the example workers, through the proxy of the real binary.
test-drivers: web/node_modules drivers/node_modules $(PYTHON_TOOLS)/python
	@.ci/system-packages drivers
	go test -tags drivers -count=1 -timeout 20m ./drivers
	go test -tags drivers -count=1 -run 'JobGuard|ConditionalUpdate' ./server/check/reference

# Each recipe of docs/generators.md, followed with the real generator, and its site in Chromium.
test-generators: web/node_modules web/generators/node_modules $(GENERATOR_TOOLS)/python
	cd web && PATH='$(CURDIR)/$(GENERATOR_TOOLS)':"$$PATH" npx playwright test --config generators

# The Action, the hook and the archives, as another repository uses them.
test-adoption: $(ADOPTION_TOOLS)/python
	PATH="$$PATH":'$(CURDIR)/$(ADOPTION_TOOLS)' go test -tags adoption -count=1 -timeout 20m ./adoption

# Real libraries still send what their scenarios show, and fare behind PgBouncer as their pages say.
test-libraries: libraries
	go test -tags drivers,libraries -count=1 -run Library ./drivers

# Writes examples/libraries/*/recording.md again.
record-libraries: libraries
	go test -tags drivers,libraries -count=1 -run LibrarySends ./drivers -update

libraries: examples/libraries/node_modules $(LIBRARY_TOOLS)/python
	@.ci/system-packages libraries
	go build -C examples/libraries -buildvcs=false -o '$(CURDIR)/$(LIBRARY_TOOLS)/' ./...

# The quick tier: each layer at its own seam, with real PostgreSQL and no browser.
SEAMS = ./server/format/... ./server/postgres/... ./server/engine/... ./server/site/... ./server/live ./server/room \
	./server/check/explore ./server/check/report ./server/export ./server/httpd/admission
check: web/node_modules
	go test -count=1 -skip SearchReaches $(SEAMS)
	cd web && npm run test:unit

# The templ pages and the browser bundle. Both are committed, so Go alone builds the product.
generate: web/node_modules
	go tool templ generate
	go run ./web/tsgen
	cd web && npm run build

fresh: generate
	@test -z "$$(git status --porcelain -- $(GENERATED))" || \
		{ git status --short -- $(GENERATED); echo 'Generated files are stale: commit what make generate wrote.'; exit 1; }
	go mod tidy -diff

lint: web/node_modules $(PYTHON_TOOLS)/python
	$(GOLANGCI_LINT) run
	GOOS=darwin go vet ./...
	cd web && npm run lint && npm run typecheck
	cd web && npx biome check --error-on-warnings --config-path biome.json $(PROGRAMS:%=../%)
	$(PYTHON_TOOLS)/ruff check --config drivers/ruff.toml $(PROGRAMS)
	$(PYTHON_TOOLS)/ruff format --check --config drivers/ruff.toml $(PROGRAMS)
	$(PYTHON_TOOLS)/mypy --strict --cache-dir .tools/mypy $$(find $(PROGRAMS) \( -name node_modules -o -name libraries \) -prune -o -name '*.py' -print)

# What can only be checked with the libraries installed.
lint-libraries: libraries $(PYTHON_TOOLS)/python
	cd examples/libraries && $(GOLANGCI_LINT) run
	$(PYTHON_TOOLS)/mypy --strict --cache-dir .tools/mypy-libraries --python-executable $(LIBRARY_TOOLS)/python examples/libraries/*/*.py
	rubocop --cache false --format quiet examples/libraries/active-record

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo unknown)
PLATFORMS ?= linux-amd64 linux-arm64 darwin-amd64 darwin-arm64
DIST ?= dist

# An archive for each platform, and their checksums. The binary holds the fonts, so their licences go along.
.PHONY: dist
dist:
	set -e; for platform in $(PLATFORMS); do \
		name='lockstep-$(VERSION)'-$$platform; folder='$(DIST)'/$$name; \
		mkdir -p "$$folder"; \
		CGO_ENABLED=0 GOOS=$${platform%-*} GOARCH=$${platform#*-} \
			go build -trimpath -ldflags '-s -w -X main.release=$(VERSION)' -o "$$folder/lockstep" ./cmd/lockstep; \
		cp -R README.md LICENSE docs static/fonts/*.LICENSE.txt "$$folder"; \
		tar -C '$(DIST)' -czf "$$folder.tar.gz" "$$name"; \
		rm -r "$$folder"; \
	done
	cd '$(DIST)' && $$(command -v sha256sum || echo shasum -a 256) 'lockstep-$(VERSION)'-*.tar.gz > SHA256SUMS

web/node_modules: web/package-lock.json | system-packages
	cd web && npm ci
	touch $@

web/generators/node_modules: web/generators/package-lock.json | system-packages
	cd web/generators && npm ci --ignore-scripts
	touch $@

# The link lets the examples import the same packages.
drivers/node_modules: drivers/package-lock.json | system-packages
	cd drivers && npm ci
	mkdir -p examples && ln -sfn ../drivers/node_modules examples/node_modules
	touch $@

# Its own Node.js runs npm, since pg-boss needs a newer one than the rest.
examples/libraries/node_modules: examples/libraries/package-lock.json $(LIBRARY_TOOLS)/python
	cd examples/libraries && PATH='$(CURDIR)/$(LIBRARY_TOOLS)':"$$PATH" npm ci
	touch $@

# From conda-forge, whose psycopg has a libpq that speaks protocol 3.2.
$(PYTHON_TOOLS)/python: drivers/python-packages.txt
$(LIBRARY_TOOLS)/python: examples/libraries/conda-packages.txt
$(ADOPTION_TOOLS)/python: adoption/conda-packages.txt
$(GENERATOR_TOOLS)/python: web/generators/conda-packages.txt
$(PYTHON_TOOLS)/python $(LIBRARY_TOOLS)/python $(ADOPTION_TOOLS)/python $(GENERATOR_TOOLS)/python:
	@command -v micromamba >/dev/null || { echo 'Python and its linters are installed with micromamba, which is not on PATH.'; exit 1; }
	rm -rf $(@:/bin/python=)
	micromamba create --yes --quiet --prefix '$(CURDIR)/$(@:/bin/python=)' --channel conda-forge $$(cat $^)
	touch $@

.PHONY: system-packages
system-packages:
	@.ci/system-packages

# Each figure beside its baseline. Leave the machine alone meanwhile.
.PHONY: bench
bench:
	go test -tags drivers -p 1 -run "^$$" -bench . -benchtime 1x -timeout 30m ./...
