"""The parts of `make soak`: generated kernels, and what is checked in their compiles."""
