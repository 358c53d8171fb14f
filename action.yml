name: lineinfo-lint
description: Check that CUDA builds keep the line information a profiler needs to show source
branding:
  icon: check-circle
  color: green

inputs:
  paths:
    description: Files or folders to check, one per line. The default is `paths` of the configuration, or the working directory
    default: ""
  args:
    description: Additional options for `lineinfo-lint check`, split at whitespace. Quotes are not interpreted
    default: ""
  format:
    description: The output format for the step's log
    default: github
  sarif-file:
    description: Also write the findings to this file as SARIF. To upload it, the workflow needs the permission `security-events` (write), and in a private repository also `actions` (read) and `contents` (read)
    default: ""
  working-directory:
    description: The folder to run in
    default: .
  install:
    description: Build the linter with cargo once, and keep it in the cache. If `false`, use the lineinfo-lint on PATH
    default: "true"

runs:
  using: composite
  steps:
    - name: Identify this version
      id: version
      if: inputs.install != 'false'
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        digest=$(find Cargo.toml Cargo.lock build.rs src rules -type f | LC_ALL=C sort | git hash-object --stdin-paths | git hash-object --stdin)
        # An executable from a newer system may not start on an older one.
        echo "key=lineinfo-lint-$RUNNER_OS-$RUNNER_ARCH-${ImageOS:-own}-$digest" >> "$GITHUB_OUTPUT"
        echo "$RUNNER_TEMP/lineinfo-lint/bin" >> "$GITHUB_PATH"

    - name: Restore lineinfo-lint
      id: cache
      if: inputs.install != 'false'
      uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/lineinfo-lint
        key: ${{ steps.version.outputs.key }}

    - name: Build lineinfo-lint
      if: inputs.install != 'false' && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      # Build a copy outside the project, so that its Cargo workspace, rust-toolchain.toml and .cargo/config.toml do not apply.
      working-directory: ${{ runner.temp }}
      run: |
        copy=$(mktemp -d "$RUNNER_TEMP/source.XXXXXX")
        cp -R "$GITHUB_ACTION_PATH"/{Cargo.toml,Cargo.lock,README.md,build.rs,benches,src,rules,schemas} "$copy"
        cargo install --locked --path "$copy" --root "$RUNNER_TEMP/lineinfo-lint"

    # It is saved before the check, because a job that fails saves no cache at its end.
    - name: Save lineinfo-lint
      if: inputs.install != 'false' && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/lineinfo-lint
        key: ${{ steps.version.outputs.key }}

    - name: Check
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_FORMAT: ${{ inputs.format }}
        INPUT_SARIF_FILE: ${{ inputs.sarif-file }}
      run: |
        read -r -d '' -a arguments <<< "$INPUT_ARGS" || true
        if [ -n "$INPUT_SARIF_FILE" ]; then arguments+=("--output=sarif=$INPUT_SARIF_FILE"); fi
        arguments+=(--)
        while read -r path; do
          if [ -n "$path" ]; then arguments+=("$path"); fi
        done <<< "$INPUT_PATHS"
        lineinfo-lint check --format "$INPUT_FORMAT" "${arguments[@]}"
