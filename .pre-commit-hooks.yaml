- id: lockstep
  name: lockstep verify
  description: Verify the scenarios that a commit changes, and those whose setups include a file that it changes.
  entry: lockstep-pre-commit
  language: golang
  # pre-commit names no deleted file, so the hook also runs when it has none to name.
  always_run: true
  # Lockstep runs scenarios in parallel itself.
  require_serial: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: 3.2.0
