import os

# The tests' matrices are small, and on a busy machine threads make them many times slower. A BLAS
# reads these when NumPy is first imported, and pytest loads this file before any that does so.
for library in ("OPENBLAS", "MKL", "BLIS", "OMP"):
    os.environ.setdefault(f"{library}_NUM_THREADS", "1")
os.environ.setdefault("VECLIB_MAXIMUM_THREADS", "1")  # Apple's Accelerate
os.environ.setdefault("MPLBACKEND", "Agg")


class LeaveOutLabs:
    """A lab that is written inside the clone, or handed in to it, is no part of these tests."""

    def pytest_ignore_collect(self, collection_path, config):
        holds_a_page = any(collection_path.glob("one_page*.py"))
        return True if holds_a_page and collection_path != config.rootpath / "examples" else None


def pytest_configure(config):
    config.pluginmanager.register(LeaveOutLabs())  # this file's own hooks would reach only tests/
