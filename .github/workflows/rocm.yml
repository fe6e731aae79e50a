# Runs on a self-hosted runner with the label "rocm", once the variable HAS_ROCM_RUNNER is "true".
name: ROCm runner

# No pull request starts it, so code from a fork never reaches the machine.
on:
  push:
    branches: [main]
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: rocm-runner

jobs:
  test:
    if: vars.HAS_ROCM_RUNNER == 'true'
    runs-on: [self-hosted, linux, rocm]
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: npm run build
      - name: The runner is healthy
        run: node dist/cli/main.js doctor --require amd
      - name: Conformance
        run: >-
          node dist/cli/main.js selftest --device amd --bench
          --junit selftest.xml --json > selftest.json
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: rocm-selftest
          path: selftest.*
