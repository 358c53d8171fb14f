# Pushing a `v*` tag creates a draft release with a wheel and a standalone executable for each platform.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-24.04, target: x86_64-unknown-linux-gnu }
          - { os: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { os: windows-latest, target: x86_64-pc-windows-msvc }
          - { os: macos-latest, target: aarch64-apple-darwin }
          - { os: macos-latest, target: x86_64-apple-darwin }
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.12"
      - uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          rust-toolchain: stable
          manylinux: "2014"
          args: --release --out wheels
      - name: Try the wheel
        # The runner is Arm, and Intel wheels do not install on it.
        if: matrix.target != 'x86_64-apple-darwin'
        run: |
          python -m pip install --no-index wheels/*.whl
          tests/smoke
      - name: Extract the executable from the wheel
        env:
          TARGET: ${{ matrix.target }}
        run: |
          name="lineinfo-lint-$TARGET"
          mkdir dist "$name"
          python -m zipfile -e wheels/*.whl unpacked
          install -m 755 unpacked/*.data/scripts/* "$name"
          cp README.md LICENSE-* "$name"
          tar czf "dist/$name.tar.gz" "$name"
          cp wheels/*.whl dist
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.target }}
          path: dist

  release:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          path: dist
          merge-multiple: true
      - working-directory: dist
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum lineinfo* > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --generate-notes ./*
