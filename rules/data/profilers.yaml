# The GPUs on which each profiler can sample, oldest versions first. A row applies from version `since` until the
# next row, and `last` is its last release. `from` and `to` are compute capabilities, inclusive. `except` lists mobile GPUs.
# nvvp, nvprof and CUPTI use the version number of their toolkit.
ncu:
  - {since: "2019.1", last: "2019.5", from: 61, to: 75, except: [62], source: "docs.nvidia.com/nsight-compute/2020.1/ReleaseNotes (drops 6.x, adds 8.0); 6.1 and not 6.0: github.com/rcgsheffield/sheffield_hpc/issues/1005"}
  - {since: "2020.1", last: "2022.2", from: 70, to: 87, source: "docs.nvidia.com/nsight-compute/2020.1/ReleaseNotes; the upper limit is that of CUDA 11.7, according to developer.nvidia.com/nsight-compute-history"}
  - {since: "2022.3", last: "2024.1", from: 70, to: 90, source: docs.nvidia.com/nsight-compute/2024.1/ReleaseNotes/topics/gpu-support.html}
  - {since: "2024.2", last: "2025.2", from: 70, source: "second-hand: 2025.2 is the last version that supports Volta"}
  - {since: "2025.3", from: 75, source: docs.nvidia.com/nsight-compute/ReleaseNotes/topics/gpu-support.html}
nvprof: &nvprof
  - {since: "7.0", last: "7.5", from: 52, to: 53, except: [53], source: "5.2: user reports; the upper limit is the newest target in toolkits.yaml"}
  - {since: "8.0", last: "8.0", from: 52, to: 62, except: [53, 62], source: "same as the first row; the upper limit is the newest target in toolkits.yaml"}
  - {since: "9.0", last: "12.9", from: 52, to: 70, except: [53, 62], source: "not 7.5: nvprof's warning in github.com/undertherain/benchmarker/issues/168; 12.9: anaconda.org/nvidia/cuda-nvvp"}
nvvp: *nvprof
cupti:
  - {since: "7.0", last: "7.5", from: 52, to: 53, except: [53], source: "7.0: docs.nvidia.com/cuda/archive/8.0/cupti/r_changelog.html; second-hand: 5.2 and the mobile GPUs"}
  - {since: "8.0", last: "8.0", from: 52, to: 62, except: [53, 62], source: "same as the first row; the upper limit is the newest target in toolkits.yaml"}
  - {since: "9.0", last: "9.2", from: 52, to: 72, except: [53, 62], source: "same as the first row; the upper limit is the newest target in toolkits.yaml"}
  - {since: "10.0", last: "10.2", from: 52, to: 75, except: [53, 62], source: "same as the first row; the upper limit is the newest target in toolkits.yaml"}
  - {since: "11.0", last: "11.7", from: 52, to: 87, except: [53, 62], source: "same as the first row; the upper limit is the newest target in toolkits.yaml"}
  - {since: "11.8", last: "12.7", from: 52, to: 90, except: [53, 62], source: "same as the first row; the upper limit is the newest target in toolkits.yaml"}
  - {since: "12.8", last: "12.9", from: 52, to: 121, except: [53, 62], source: "same as the first row; the upper limit is the newest target in toolkits.yaml"}
  - {since: "13.0", from: 75, source: "inferred: nvcc 13.0 --list-gpu-code starts at sm_75"}
