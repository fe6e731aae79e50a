# Needs no accelerator: the host device, and the real HIP runtime on the simulator.
name: Hosted

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: hosted-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  test:
    runs-on: ubuntu-24.04
    container: node:${{ matrix.node }}-bookworm
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        node: [20, 22, 24, 26]
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      # The tests install ROCm, the release compiler and other Nodes with it.
      - uses: mamba-org/setup-micromamba@v2
      - run: .ci/run
