# Each script has the arguments of its compiles, or the exit status of `check`.

# Arrays and variables.
- script: |-
    F=(-O1 -O2 -O3); F[0]=-DA; unset 'F[1]'; F+=(-DB); nvcc "${F[@]}" -DN=${#F[@]} $F a.cu
  runs: [-DA -O3 -DB -DN=3 -DA a.cu]
- script: |-
    F="x -lineinfo"; nvcc ${F[@]:1} a.cu
  status: 2
- script: |-
    declare -A M=([x]=-DX [y]=-DY); k=y; nvcc ${M[$k]} a.cu
  runs: [-DY a.cu]
- script: |-
    F=-DA; f() { local F=-DB; nvcc $F a.cu; }; f; nvcc $F a.cu
  runs: [-DB a.cu, -DA a.cu]
- script: |-
    f() { nvcc $F a.cu; }; F=-DA; F=-DB f; f
  runs: [-DB a.cu, -DA a.cu]
- script: |-
    p=src/b.cu; e=; nvcc -D${p##*/} -D${p%.*} -D${p/b/c} -D${p:1:2} -D${e:-u} -Dx${e:+v} -D${e+w} a.cu
  runs: [-Db.cu -Dsrc/b -Dsrc/c.cu -Drc -Du -Dx -Dw a.cu]
- script: |-
    printf -v F -- '-D%s' A; nvcc $F a.cu
  runs: [-DA a.cu]
- script: |-
    L=-DA:-DB; IFS=:; nvcc $L a.cu
  runs: [-DA -DB a.cu]
- script: |-
    nvcc -D{A,B} -DN{1..2} a.cu
  runs: [-DA -DB -DN1 -DN2 a.cu]

# Conditions and control.
- script: |-
    e=; [[ -n $e ]] || nvcc -DA a.cu; [[ ab =~ ^a(.) && ab == a* ]] && nvcc -D${BASH_REMATCH[1]} a.cu
  runs: [-DA a.cu, -Db a.cu]
- script: |-
    [[ -O2 == -@(g|O?) ]] && nvcc -DA a.cu; [[ -O2 == @(-O3|-g) ]] && nvcc -DB src/b.cu
  runs: [-DA a.cu]
- script: |-
    n=1; ((n++)); let n*=3; for ((i = 5; i < n; i++)); do nvcc -DN$((i << 1)) a.cu; done
  runs: [-DN10 a.cu]
- script: |-
    x=$(false) || nvcc -DS$? a.cu
  runs: [-DS1 a.cu]
- script: |-
    for a in 1 2; do for b in 1 2; do nvcc -DN$a$b a.cu; break 2; done; done
  runs: [-DN11 a.cu]
- script: |-
    break; return; for a in 1; do break 3; done; nvcc a.cu
  runs: [a.cu]
- script: |-
    case x in x) nvcc -DA a.cu ;& y) nvcc -DB a.cu ;; *) nvcc -DC a.cu ;; esac
  runs: [-DA a.cu, -DB a.cu]
- script: |-
    trap 'nvcc $F a.cu' EXIT; time { F=-DA; }
  runs: [-DA a.cu]
- script: |-
    shopt -s lastpipe; F=-DA; echo -DB | read F; nvcc $F a.cu
  runs: [-DB a.cu]

# Files and input.
- script: |-
    cd src; cd - >/dev/null; nvcc *.cu
  runs: [a.cu]
- script: |-
    shopt -s nullglob globstar; nvcc **/b.cu none/*.cu
  runs: [src/b.cu]
- script: |-
    mapfile -t S < <(ls src/*.cu); read -r F <<< -DA; nvcc $F "${S[@]}"
  runs: [-DA src/b.cu]
- script: |-
    source settings.sh A; nvcc $F a.cu
  runs: [-DA a.cu]
- script: |-
    echo F=-DOLD > local.sh; cp settings.sh local.sh; . ./local.sh A; nvcc $F a.cu
  runs: [-DA a.cu]
- script: |-
    echo -DA | tee flags >/dev/null; nvcc $(cat flags) a.cu
  runs: [-DA a.cu]
- script: |-
    echo nvcc a.cu | sh
  runs: [a.cu]

# Emulated programs.
- script: |-
    find src -name '*.cu' -print0 | xargs -0 nvcc
  runs: [src/b.cu]
- script: |-
    nvcc $(printf -- '-D%s\n' A B C | head -n -1 | tail -n +2) a.cu
  runs: [-DB a.cu]
- script: |-
    ls a.cu none.cu || nvcc a.cu
  runs: [a.cu]
- script: |-
    nvcc -DN$(expr 2 + 3 \* 4) -DN$(expr 12 \>= 9 \& 1) -DN$(expr 11.8 \< 12.0) a.cu
  runs: [-DN14 -DN1 -DN1 a.cu]
- script: |-
    nvcc -D$(expr sm_80 : 'sm_\(.*\)') -D$(expr substr Linux 1 3) -DN$(expr length abc) a.cu
  runs: [-D80 -DLin -DN3 a.cu]
- script: |-
    expr 1 - 1 || nvcc a.cu
  runs: [a.cu]

# Exported variables.
- script: |-
    export NVCC_APPEND_FLAGS; NVCC_APPEND_FLAGS=-lineinfo; nvcc -c a.cu
  status: 0
- script: |-
    set -a; NVCC_APPEND_FLAGS=-lineinfo; nvcc -c a.cu
  status: 0
- script: |-
    export NVCC_APPEND_FLAGS=-lineinfo; export -n NVCC_APPEND_FLAGS; nvcc -c a.cu
  status: 1
- script: |-
    declare -x NVCC_APPEND_FLAGS=-lineinfo; env -i nvcc -c a.cu
  status: 1

# Unknown values.
- script: |-
    nvcc -lineinfo -o $1 -arch=compute_80 -code=sm_80 a.cu
  status: 0
- script: |-
    if [ -z "$1" ]; then nvcc -c a.cu; fi
  status: 1
- script: |-
    F=-lineinfo; eval "$(./configure)"; nvcc $F -c a.cu
  status: 2
  says: "unknown without running"
- script: |-
    F=-lineinfo; . ./generated.sh; nvcc $F -c a.cu
  status: 2
  says: "`./generated.sh` cannot be read"
- script: |-
    F=-lineinfo; . "$(./locate)/x.sh"; nvcc $F -c a.cu
  status: 2
  says: "has a path that is unknown"
- script: |-
    F=-lineinfo; . /opt/absent/vars.sh; . venv/bin/activate; [ -f mine.sh ] && . ./mine.sh; nvcc $F -c a.cu
  status: 0
- script: |-
    F=-lineinfo; declare -n r=F; r=-O3; nvcc $F -c a.cu
  status: 2
- script: |-
    alias cc=nvcc; nvcc -lineinfo -c a.cu
  status: 2
  says: "aliases are not expanded"

# What hides a command or changes it later.
- script: |-
    nvcc -lineinfo -c a.cu; command_not_found_handle() { nvcc -c src/b.cu; }; missing
  status: 2
- script: |-
    nvcc -lineinfo -c a.cu; b() { nvcc -c src/b.cu; }; for f in $(declare -F | cut -c12-); do $f; done
  status: 2
- script: |-
    shopt -s expand_aliases; alias nvcc='nvcc -lineinfo'
    nvcc -c a.cu
  status: 2
- script: |-
    trap 'F=' DEBUG; F=-lineinfo; nvcc $F -c a.cu
  status: 2
- script: |-
    nvcc $({ echo -lineinfo >&3; } 3>&1) -c a.cu
  status: 2
- script: |-
    echo -lineinfo > o; truncate -s 0 o; nvcc $(cat o) -c a.cu
  status: 2
- script: |-
    echo -lineinfo > o.txt; python3 -c "open('o.txt', 'w')"; nvcc -optf o.txt -c a.cu
  status: 2
- script: |-
    nvcc -lineinfo -c a.cu; set -f; for f in *.cu; do [ -e "$f" ] && nvcc -c $f; done
  status: 0
- script: |-
    F=-lineinfo; [ -x a.cu ] || F=; nvcc $F -c a.cu
  status: 2
