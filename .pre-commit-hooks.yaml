# See docs/install.md. A workload is judged with its budget and autoscaler, which may be in
# files that did not change, so the hooks take the directories in args and not the changed files.
- id: kubestow-check
  name: kubestow check
  description: Find placement rules that do nothing, and rollouts and drains that can hang
  entry: kubestow check
  args: [.]
  language: golang
  pass_filenames: false
  types_or: [yaml, json]
- id: kubestow-check-system
  name: kubestow check
  description: The same, with the kubestow that is on PATH
  entry: kubestow check
  args: [.]
  language: system
  pass_filenames: false
  types_or: [yaml, json]
