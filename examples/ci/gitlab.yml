# Add to .gitlab-ci.yml. Set the CI/CD variable LINEINFO_LINT_WHEEL to the path or URL of a built wheel.
lineinfo:
  image: python:3.12
  script:
    - pip install "$LINEINFO_LINT_WHEEL"
    - lineinfo-lint check --output gitlab=lineinfo-quality.json --output junit=lineinfo-junit.xml
  artifacts:
    when: always
    reports:
      codequality: lineinfo-quality.json
      junit: lineinfo-junit.xml
