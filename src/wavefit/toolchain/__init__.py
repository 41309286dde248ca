"""llc, clang and Triton behind `Backend`, and what differs between their releases."""
