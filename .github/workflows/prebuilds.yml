# Makes the package for a release, and tries that very file. The Hosted workflow tries every way of
# installing and loading it.
name: Prebuilds

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  pack:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      # Packing installs its compiler and glibc 2.28 with it, and checks the symbol versions.
      - uses: mamba-org/setup-micromamba@v2
      - run: npm pack
      - uses: actions/upload-artifact@v4
        with:
          name: package
          path: kernelpact-*.tgz
          if-no-files-found: error

  install:
    needs: pack
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    strategy:
      matrix:
        node: [20, 22, 24, 26]
    steps:
      - uses: actions/setup-node@v4
        with:
          node-version: ${{ matrix.node }}
      - uses: actions/download-artifact@v4
        with:
          name: package
      # With no install script, only the prebuilt addon can load.
      - run: npm init --yes && npm install --ignore-scripts ./kernelpact-*.tgz
      - run: npx kernelpact selftest --device host
