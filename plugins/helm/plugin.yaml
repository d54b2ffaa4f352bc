# A Helm 4 post-renderer that runs the kubestow on PATH. See docs/render.md.
apiVersion: v1
type: postrenderer/v1
name: kubestow
version: 0.1.0
runtime: subprocess
runtimeConfig:
  platformCommand:
  - command: kubestow
    args: [render, --helm-plugin, "-"]
