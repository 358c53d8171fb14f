# The real architectures that each CUDA toolkit compiles for, and its default. A row applies until the next row.
# `accepts` lists everything that nvcc accepts with at most a warning, so that an uncertain row never causes an error.
# CMake's table omits sm_32. It is listed here for every version that has sm_30.
- {version: "6.0", default: 10, accepts: [10, 11, 12, 13, 20, 21, 30, 32, 35, 37, 50, 52], source: "default: nanxiao.me/2016/12/12; targets: unconfirmed, may list too many"}
- {version: "6.5", default: 20, accepts: [11, 12, 13, 20, 21, 30, 32, 35, 37, 50, 52], source: "default: nanxiao.me/2016/12/12; targets: unconfirmed, may list too many"}
- {version: "7.0", default: 20, accepts: [20, 21, 30, 32, 35, 37, 50, 52, 53], source: "targets: architectures.cmake of CMake 3.25; default: nanxiao.me/2016/12/12"}
- {version: "8.0", default: 20, accepts: [20, 21, 30, 32, 35, 37, 50, 52, 53, 60, 61, 62], source: "targets: architectures.cmake of CMake 3.25; default: nanxiao.me/2016/12/12"}
- {version: "9.0", default: 30, accepts: [30, 32, 35, 37, 50, 52, 53, 60, 61, 62, 70, 72], source: "targets: architectures.cmake of CMake 3.25; default: a user's report"}
- {version: "10.0", default: 30, accepts: [30, 32, 35, 37, 50, 52, 53, 60, 61, 62, 70, 72, 75], source: "targets: architectures.cmake of CMake 3.25; default: unconfirmed, copied from 9.0"}
- {version: "11.0", default: 52, accepts: [35, 37, 50, 52, 53, 60, 61, 62, 70, 72, 75, 80], source: "targets: architectures.cmake of CMake 3.25; default: second-hand, for 11.8"}
- {version: "11.1", default: 52, accepts: [35, 37, 50, 52, 53, 60, 61, 62, 70, 72, 75, 80, 86], source: "targets: architectures.cmake of CMake 3.25; default: second-hand, for 11.8"}
- {version: "11.4", default: 52, accepts: [35, 37, 50, 52, 53, 60, 61, 62, 70, 72, 75, 80, 86, 87], source: "targets: architectures.cmake of CMake 3.25; default: second-hand, for 11.8"}
- {version: "11.8", default: 52, accepts: [35, 37, 50, 52, 53, 60, 61, 62, 70, 72, 75, 80, 86, 87, 89, 90], source: "targets: architectures.cmake of CMake 3.25; default: second-hand, for 11.8"}
- {version: "12.0", default: 52, accepts: [50, 52, 53, 60, 61, 62, 70, 72, 75, 80, 86, 87, 89, 90], source: "nvcc 12.1 --list-gpu-code"}
- {version: "12.8", default: 52, accepts: [50, 52, 53, 60, 61, 62, 70, 72, 75, 80, 86, 87, 89, 90, 100, 101, 120], source: "second-hand: sm_100, sm_101 and sm_120 since 12.8"}
- {version: "12.9", default: 52, accepts: [50, 52, 53, 60, 61, 62, 70, 72, 75, 80, 86, 87, 89, 90, 100, 101, 103, 120, 121], source: "nvcc 12.9 --list-gpu-code"}
- {version: "13.0", default: 75, accepts: [75, 80, 86, 87, 88, 89, 90, 100, 103, 110, 120, 121], source: "nvcc 13.0 and 13.2 --list-gpu-code"}
- {version: "13.3", default: 75, accepts: [75, 80, 86, 87, 88, 89, 90, 100, 103, 107, 110, 120, 121], source: "nvcc 13.5 --list-gpu-code; nvcc 13.2 lacks sm_107"}
