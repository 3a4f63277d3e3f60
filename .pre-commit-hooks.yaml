- id: agentmem-guard-check
  name: agentmem guard-check
  description: Stop a commit that changes a file under a blocking guard.
  entry: agentmem guard-check --staged
  language: python
  pass_filenames: false
  always_run: true
  verbose: true
