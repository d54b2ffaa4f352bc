# Calls the same make targets as .ci/run.
name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  make:
    name: make ${{ matrix.target }}
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        target: [verify, lint, test, e2e]
    steps:
    - uses: actions/checkout@v5
      with:
        persist-credentials: false
    - uses: actions/setup-go@v6
      with:
        go-version: "1.26"
        cache-dependency-path: "**/go.sum"
    - name: Keep the tools and the control plane between runs
      uses: actions/cache@v4
      with:
        path: |
          bin/tools
          ~/.cache/kubestow
        key: ${{ runner.os }}-${{ matrix.target }}-${{ hashFiles('Makefile', 'test/go.mod') }}
    - run: make ${{ matrix.target }}
