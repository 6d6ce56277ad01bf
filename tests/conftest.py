import gc
import os

# The tests' matrices are small, and on a busy machine threads make them many times slower. A BLAS
# reads these when NumPy is first imported, and pytest loads this file before any that does so.
for library in ("OPENBLAS", "MKL", "BLIS", "OMP"):
    os.environ.setdefault(f"{library}_NUM_THREADS", "1")
os.environ.setdefault("VECLIB_MAXIMUM_THREADS", "1")  # Apple's Accelerate
os.environ.setdefault("MPLBACKEND", "Agg")

# pytest keeps so many objects that frequent searches for garbage would add seconds.
gc.set_threshold(50_000)
