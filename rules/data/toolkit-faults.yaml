# Toolkit versions with a reported line information bug, for `suspect-toolkit`.
- version: "10.1.243"
  symptom: nvvp showed no source mappings, although the flags were correct and the PTX had `.loc` directives
  source: two users in one thread on the NVIDIA forums, and no release note
  remedy: build with another toolkit version; one of the two users got the mappings back with 10.1.105
