# Runs on a self-hosted runner with the label "xdna", once the variable XDNA_PROGRAM names a folder
# on it. That holds a program for its NPU: program.xclbin, insts.bin, contract.json with the buffers
# "input" and "output", input.npy, and the output.npy that must come out.
name: XDNA runner

# No pull request starts it, so code from a fork never reaches the machine.
on:
  push:
    branches: [main]
  schedule:
    - cron: "47 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: xdna-runner

jobs:
  test:
    if: vars.XDNA_PROGRAM != ''
    runs-on: [self-hosted, linux, xdna]
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: npm run build
      - name: The runner is healthy
        run: node dist/cli/main.js doctor --require npu
      - name: The program gives the known values
        env:
          FOLDER: ${{ vars.XDNA_PROGRAM }}
        run: >-
          node dist/cli/main.js selftest --device npu
          --program "$FOLDER/program.xclbin" --insts "$FOLDER/insts.bin"
          --contract "$FOLDER/contract.json"
          --arg "input=@$FOLDER/input.npy" --expect "output=@$FOLDER/output.npy"
          --junit selftest.xml --json > selftest.json
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: xdna-selftest
          path: selftest.*
