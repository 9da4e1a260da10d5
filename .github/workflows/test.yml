# Runs the quick tests on a Mac, as work machines often are, and on a Raspberry Pi's processor.
name: Test

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  linux-arm64:
    runs-on: ubuntu-24.04-arm
    timeout-minutes: 30
    # Debian, because Ubuntu's Chromium is a snap. `npm test` installs the packages that it needs.
    container:
      image: node:24-bookworm
      # Without an init to collect it, a process that a test has killed would pass for a living one.
      options: --init
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      # The checkout belongs to another user than the container's.
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: npm test

  macos:
    runs-on: macos-15
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - run: brew bundle --file test/Brewfile
      - name: Put Mosquitto's broker on the PATH, and the runner's Chrome as chromium
        run: |
          mkdir "$RUNNER_TEMP/bin"
          printf '#!/bin/sh\nexec "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome" "$@"\n' > "$RUNNER_TEMP/bin/chromium"
          chmod +x "$RUNNER_TEMP/bin/chromium"
          printf '%s\n' "$RUNNER_TEMP/bin" "$(brew --prefix)/sbin" >> "$GITHUB_PATH"
      - run: npm test
        env:
          # The usual folder lies behind a link, so a path in it would differ from its real path.
          TMPDIR: ${{ runner.temp }}
