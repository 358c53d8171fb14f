version: 1
gpus: [h100, 9.0]
profiler: ncu
cuda: 12.9
goal: profile
make-args: [all, GPU=1]
build-type: RelWithDebInfo
source-map: [/build/src=src]
fail-on: note
allow-unchecked: false
rules:
  source-not-found: off
  default-arch: warning
ignore:
  - path: plain.o
    reason: Not ours to change
  - kernel: fill_*
    rules: [missing-line-table]
    reason: Generated, and never profiled
