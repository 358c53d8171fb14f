# Copy to .github/workflows/lineinfo.yml. Set the repository variable LINEINFO_LINT_REPOSITORY
# to the OWNER/NAME of your copy of lineinfo-lint.
name: Line information

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read
  security-events: write  # to upload SARIF
  actions: read           # to upload SARIF from a private repository

jobs:
  lineinfo:
    runs-on: ubuntu-latest
    steps:
      # The two checkouts are side by side, so that the linter's own examples are not checked.
      - uses: actions/checkout@v7
        with:
          path: project
      - uses: actions/checkout@v7
        with:
          repository: ${{ vars.LINEINFO_LINT_REPOSITORY }}
          path: lineinfo-lint
      - uses: ./lineinfo-lint
        with:
          working-directory: project
          sarif-file: lineinfo.sarif
      # The steps above are enough for annotations. This step uploads the findings to code scanning.
      - if: ${{ !cancelled() && hashFiles('project/lineinfo.sarif') != '' }}
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: project/lineinfo.sarif
          checkout_path: ${{ github.workspace }}/project
