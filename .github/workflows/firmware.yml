# Builds every environment of platformio.ini. A version tag also publishes the images in its release.
name: Firmware

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
    paths:
      - firmware/**
      - platformio.ini
      - CMakeLists.txt
      - sdkconfig.defaults
      - .github/workflows/firmware.yml
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - uses: actions/cache@v4
        with:
          path: |
            ~/.platformio/packages
            ~/.platformio/platforms
          key: platformio-${{ hashFiles('platformio.ini') }}
      - name: Install the tools, each apart from the other
        run: |
          pipx install 'platformio~=6.1'
          pipx install 'esptool~=5.0'
      - run: pio run
      - run: bash firmware/scripts/merge-images.sh images
      - uses: actions/upload-artifact@v4
        with:
          name: images
          path: images
          if-no-files-found: error

  publish:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
    env:
      GH_TOKEN: ${{ github.token }}
      GH_REPO: ${{ github.repository }}
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: images
          path: images
      - run: |
          gh release view "$GITHUB_REF_NAME" || gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes
          gh release upload "$GITHUB_REF_NAME" images/* --clobber
