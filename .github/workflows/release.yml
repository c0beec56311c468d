# Builds the binaries and the clients' packages for a tag such as v0.2.0, and drafts its release.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  binary:
    strategy:
      matrix:
        include:
          # The oldest images, so that the binaries need no newer glibc than 2.35.
          - { runner: ubuntu-22.04, target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-22.04-arm, target: aarch64-unknown-linux-gnu }
          - { runner: macos-15, target: aarch64-apple-darwin }
          - { runner: macos-15-intel, target: x86_64-apple-darwin }
    runs-on: ${{ matrix.runner }}
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install stable --profile minimal
      - run: cargo +stable build --profile dist --locked
      - name: Run the tour, and check the version
        run: |
          target/dist/threadle demo
          test "$(target/dist/threadle --version)" = "threadle ${GITHUB_REF_NAME#v}"
      - name: Pack
        run: |
          mkdir dist
          tar -czf "dist/threadle-$GITHUB_REF_NAME-$TARGET.tar.gz" LICENSE-* README.md -C target/dist threadle
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist

  clients:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - run: mkdir dist && pipx run build --wheel --outdir dist clients/python
      - run: npm ci && npm pack --pack-destination ../../dist
        working-directory: clients/typescript
      - uses: actions/upload-artifact@v4
        with:
          name: clients
          path: dist

  draft:
    needs: [binary, clients]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    env:
      GH_TOKEN: ${{ github.token }}
      GH_REPO: ${{ github.repository }}
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: sha256sum -- threadle-* > SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes threadle-* SHA256SUMS
