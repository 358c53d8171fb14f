# Add to .gitlab-ci.yml. Set the CI/CD variable LINEINFO_LINT_WHEEL to the path or URL of a built wheel.
lineinfo:
  image: python:3.12
  script:
    - pip install "$LINEINFO_LINT_WHEEL"
    # Every format has the same exit status, so only the last command needs to fail the job.
    - lineinfo-lint check --format gitlab > lineinfo-quality.json || true
    - lineinfo-lint check --format junit > lineinfo-junit.xml || true
    - lineinfo-lint check
  artifacts:
    when: always
    reports:
      codequality: lineinfo-quality.json
      junit: lineinfo-junit.xml
