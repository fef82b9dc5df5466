"""Count the kernels that one formula launches, with fusion and without."""

import cgpuarray as cg

x = cg.linspace(-3, 3, 1_000_000, dtype="float32")
cg.evaluate(x)

for fused in (False, True):
    with cg.fusion(fused):
        before = cg.stats()["launches"]
        gelu = 0.5 * x * (1 + cg.tanh(0.7978846 * (x + 0.044715 * x * x * x)))
        cg.evaluate(gelu)
        launches = cg.stats()["launches"] - before
    print(f"fusion {fused}: launches {launches}, mean {float(gelu.mean()):.4f}")
