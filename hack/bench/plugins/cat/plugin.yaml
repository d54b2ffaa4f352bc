# A post-renderer that changes nothing, to show what Helm itself spends on having one.
apiVersion: v1
type: postrenderer/v1
name: cat
version: 0.1.0
runtime: subprocess
runtimeConfig:
  platformCommand:
  - command: cat
