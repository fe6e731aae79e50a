self-hosted-runner:
  labels: [rocm, xdna]
