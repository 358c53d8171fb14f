name: lineinfo-lint
description: Check that CUDA builds keep the line information a profiler needs to show source
branding:
  icon: check-circle
  color: green

inputs:
  paths:
    description: Files or folders to check, one per line
    default: .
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
    description: Build the linter with cargo. If `false`, use the lineinfo-lint on PATH
    default: "true"

runs:
  using: composite
  steps:
    - name: Install lineinfo-lint
      if: inputs.install != 'false'
      shell: bash
      # Build outside the project, so that its rust-toolchain.toml and .cargo/config.toml do not apply.
      working-directory: ${{ runner.temp }}
      run: |
        cargo install --locked --path "$GITHUB_ACTION_PATH" --root "$RUNNER_TEMP/lineinfo-lint"
        echo "$RUNNER_TEMP/lineinfo-lint/bin" >> "$GITHUB_PATH"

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
        arguments+=(--)
        while read -r path; do
          if [ -n "$path" ]; then arguments+=("$path"); fi
        done <<< "$INPUT_PATHS"

        status=0
        lineinfo-lint check --format "$INPUT_FORMAT" "${arguments[@]}" || status=$?
        if [ -n "$INPUT_SARIF_FILE" ]; then
          lineinfo-lint check --format sarif "${arguments[@]}" > "$INPUT_SARIF_FILE" || status=$?
        fi
        exit "$status"
