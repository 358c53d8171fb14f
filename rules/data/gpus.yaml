# GPUs by name, for `--gpu`. Names are lower case, without spaces, dashes, brand names or a variant
# such as Ti, Super, SXM or 80GB. To verify a row, run `nvidia-smi --query-gpu=name,compute_cap --format=csv`.
# `source: driver` means that the README of NVIDIA's open kernel modules has the name, and that its device ID is in the
# range of that generation's chips.
- {capability: 30, names: [k10], source: cnblogs.com/nightnine/p/16591404.html}
- {capability: 35, names: [k20, k40, gtx780], source: cnblogs.com/ahuo/p/6904820.html}
- {capability: 37, names: [k80], source: cnblogs.com/nightnine/p/16591404.html}
- {capability: 50, names: [gtx750, gtx950m, gtx960m], source: developer.nvidia.com/cuda-legacy-gpus}
- {capability: 52, names: [m40, m60, gtx950, gtx960, gtx970, gtx980], source: developer.nvidia.com/cuda-legacy-gpus}
- {capability: 53, names: [tx1, jetsonnano], source: developer.nvidia.com/cuda-legacy-gpus and cnblogs.com/ahuo/p/6904820.html}
- {capability: 60, names: [p100], source: developer.nvidia.com/cuda-legacy-gpus}
- {capability: 61, names: [p4, p40, gtx1050, gtx1060, gtx1070, gtx1080, titanxp], source: developer.nvidia.com/cuda-legacy-gpus}
- {capability: 62, names: [tx2], source: developer.nvidia.com/cuda-legacy-gpus}
- {capability: 70, names: [v100, titanv], source: developer.nvidia.com/cuda-legacy-gpus}
- {capability: 72, names: [xavier, agxxavier, xaviernx], source: developer.nvidia.com/cuda-legacy-gpus}
- {capability: 75, names: [t4, gtx1650, gtx1660, rtx2060, rtx2070, rtx2080, quadrortx4000, quadrortx5000, quadrortx6000, quadrortx8000], source: "cnblogs.com/nightnine/p/16591404.html; RTX 20: technolynx.com/post/cuda-compute-capability-explained; GTX 1650: blog.csdn.net/HaoZiHuang/article/details/125834480; GTX 1660: unconfirmed"}
- {capability: 75, names: [gtx1630, mx450, mx550, titanrtx, t400, t400e, t500, t550, t600, t1000, t1200, quadrot1000, quadrot2000, quadrortx3000, cmp30hx, cmp40hx, cmp50hx, dgxdisplay, matroxseriesd2450, matroxseriesd2480], source: driver}
- {capability: 80, names: [a100, a30], source: cnblogs.com/nightnine/p/16591404.html}
- {capability: 80, names: [a800, ax800, pg506232, pg509210], source: driver}
- {capability: 86, names: [a2, a10, a10g, a16, a40, rtx3050, rtx3060, rtx3070, rtx3080, rtx3090, rtxa2000, rtxa4000, rtxa5000, rtxa6000], source: "developer.nvidia.com/cuda-gpus; RTX 30: technolynx.com/post/cuda-compute-capability-explained; A10G: unconfirmed"}
- {capability: 86, names: [a10m, rtx2050, mx570, mx570a, rtxa400, rtxa500, rtxa1000, rtxa3000, rtxa4000h, rtxa4500, rtxa5500, cmp70hx, cmp90hx], source: driver}
- {capability: 87, names: [orin, agxorin, orinnx, orinnano], source: developer.nvidia.com/cuda-gpus}
- {capability: 89, names: [l4, l40, l40s, rtx4050, rtx4060, rtx4070, rtx4080, rtx4090, rtx4000ada, rtx5000ada, rtx6000ada], source: developer.nvidia.com/cuda-gpus}
- {capability: 89, names: [l2, l20, rtx3050a, rtx4090d, rtx500ada, rtx1000ada, rtx2000ada, rtx2000eada, rtx3000ada, rtx3500ada, rtx4500ada, rtx5880ada], source: driver}
- {capability: 90, names: [h100, h200, gh200], source: developer.nvidia.com/cuda-gpus}
- {capability: 90, names: [h20, h800], source: driver}
- {capability: 100, names: [b200, gb200], source: developer.nvidia.com/cuda-gpus}
- {capability: 100, names: [drivep2021], source: driver}
- {capability: 103, names: [b300, gb300], source: developer.nvidia.com/cuda-gpus}
- {capability: 110, names: [thor, agxthor], source: arnon.dk/matching-sm-architectures-arch-and-gencode-for-various-nvidia-cards}
- {capability: 120, names: [rtx5050, rtx5060, rtx5070, rtx5080, rtx5090, rtxpro4000, rtxpro5000, rtxpro6000], source: developer.nvidia.com/cuda-gpus}
- {capability: 120, names: [rtx5090d, rtx6000d, rtxpro500, rtxpro1000, rtxpro2000, rtxpro3000, rtxpro4500], source: driver}
- {capability: 121, names: [gb10, dgxspark], source: developer.nvidia.com/cuda-gpus}
# Older and smaller cards, by the generation of their chip.
- {capability: 30, names: [gtx650, gtx660, gtx670, gtx680, gtx690, gtx760, gtx770, quadrok2000, quadrok4000, quadrok4200, quadrok5000], source: unconfirmed}
- {capability: 35, names: [gt710, gtxtitan, gtxtitanblack, k20c, k20m, k20x, k20xm, k40c, k40m, quadrok6000], source: unconfirmed}
- {capability: 50, names: [gtx745, gtx850m, 830m, 840m, 930m, 930mx, 940m, 940mx, mx110, mx130, m10, quadrok620, quadrok1200, quadrok2200, quadrom1000m, quadrom1200, quadrom2000m], source: unconfirmed}
- {capability: 52, names: [gtx965m, gtx970m, gtx980m, gtxtitanx, m4, m6, quadrom2000, quadrom2200, quadrom4000, quadrom5000, quadrom6000], source: unconfirmed}
- {capability: 60, names: [quadrogp100], source: unconfirmed}
- {capability: 61, names: [gt1010, gt1030, mx150, mx230, mx250, mx330, mx350, p6, titanx(pascal), quadrop400, quadrop500, quadrop520, quadrop600, quadrop620, quadrop1000, quadrop2000, quadrop2200, quadrop3000, quadrop3200, quadrop4000, quadrop5000, quadrop6000], source: "Quadro P3000 to P5000: myzhar.com/blog/tutorials/tutorial-nvidia-gpu-cuda-compute-capability; the others: unconfirmed"}
- {capability: 70, names: [v100s, quadrogv100], source: unconfirmed}
