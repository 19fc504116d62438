# For https://pre-commit.com; see docs/ci.md.
- id: finecomb
  name: finecomb review
  description: Reviews what is staged, with Claude Code or Codex.
  entry: finecomb review --staged
  language: golang
  stages: [pre-commit]
  pass_filenames: false
  always_run: true
  minimum_pre_commit_version: "3.2.0"

- id: finecomb-pre-push
  name: finecomb review of the push
  description: Reviews the commits that are being pushed, with Claude Code or Codex.
  entry: finecomb pre-push
  language: golang
  stages: [pre-push]
  pass_filenames: false
  always_run: true
  minimum_pre_commit_version: "3.2.0"
