name: Lockstep
description: Hold the PostgreSQL examples in your Markdown to what PostgreSQL does.
inputs:
  paths:
    description: The files and folders to verify, one to a line.
    default: .
  flags:
    description: Further flags of lockstep verify, one to a line, such as --timeout=60s.
    default: ''
runs:
  using: composite
  # Inputs reach the shell only as variables, so no character in them is special. macOS has bash 3.2.
  steps:
    # A branch or a tag may move, so the binary is known by its source.
    - name: Hash the source
      id: source
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        sum=(sha256sum)
        command -v sha256sum >/dev/null || sum=(shasum -a 256)
        hash=$(find go.mod go.sum cmd content scenarios server static web/*.go -type f -exec "${sum[@]}" {} + |
          LC_ALL=C sort | "${sum[@]}" | cut -c 1-16)
        echo "hash=$hash" >>"$GITHUB_OUTPUT"
    - name: Restore the binary
      id: cache
      uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/lockstep-bin
        key: lockstep-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.hash }}
    - name: Set up Go
      if: steps.cache.outputs.cache-hit != 'true'
      uses: actions/setup-go@v6
      with:
        go-version: '1.26'
        cache: false
    - name: Build
      if: steps.cache.outputs.cache-hit != 'true'
      shell: bash
      env:
        HASH: ${{ steps.source.outputs.hash }}
        CGO_ENABLED: '0'
        # The job's own settings are for its own code.
        GOOS: ''
        GOARCH: ''
        GOWORK: 'off'
        GOFLAGS: -mod=readonly
      run: |
        go build -C "$GITHUB_ACTION_PATH" -trimpath -buildvcs=false -ldflags "-s -w -X main.release=source-$HASH" \
          -o "$RUNNER_TEMP/lockstep-bin/lockstep" ./cmd/lockstep
    - name: Save the binary
      if: steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/lockstep-bin
        key: ${{ steps.cache.outputs.cache-primary-key }}
    - name: Verify
      shell: bash
      env:
        PATHS: ${{ inputs.paths }}
        FLAGS: ${{ inputs.flags }}
      run: |
        echo "$RUNNER_TEMP/lockstep-bin" >>"$GITHUB_PATH"
        # With no path, lockstep would verify its own course, and pass.
        if [[ $PATHS != *[![:space:]]* ]]; then
          echo '::error::The input paths is empty. Name the files or folders to verify, or leave it out.'
          exit 2
        fi
        args=(--format=github)
        while read -r line; do
          [ -z "$line" ] || args+=("$line")
        done < <(printf '%s\n' "$FLAGS" -- "$PATHS")
        "$RUNNER_TEMP/lockstep-bin/lockstep" verify "${args[@]}"
