"""Every trick that makes torch quicker. Only the engine and the curve use them.

`plain.Kernels` are ordinary operations, which losses, policies, gradients, exports and GPUs get.
`quick.QuickKernels` give the same bits on the CPU. `benchmarks/kernels.py` measures what each trick gains,
and one that gains under a tenth doesn't belong here.
"""
