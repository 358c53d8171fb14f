# Toolkit versions with a reported line-information fault, for `suspect-toolkit`.
- version: "10.1.243"
  symptom: nvvp showed no source mappings, although the flags were right and the PTX had `.loc` lines
  source: two users in one thread of NVIDIA's forums, and no release note
  remedy: build with another toolkit; one of the two got the mappings back with 10.1.105
