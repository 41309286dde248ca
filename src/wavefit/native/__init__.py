"""Hot loops as machine code. Numba compiles them when wavefit is installed, and a compile only loads them."""
