all:
ifeq ($(GPU),1)
	nvcc -arch=sm_90 -c a.cu
	nvcc -G -c b.cu
endif
	# lineinfo-lint: ignore[missing-lineinfo]
	nvcc -arch=sm_90 -c legacy.cu
	# lineinfo-lint: ignore[default-arch]
	true
	# lineinfo-lint: ignore[default-ach]
	true
	# lineinfo-lint: ignore
	true
