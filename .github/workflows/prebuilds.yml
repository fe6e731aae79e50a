# Makes the package with its compiled addon inside, and tries it as a user would install it.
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
    # The binaries need this system's glibc and libstdc++, or newer ones.
    container: node:20-bookworm
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: npm run build
      - run: npm run prebuilds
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
        node: [20, 22, 24]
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
