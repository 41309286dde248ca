"""The lists of what wavefit understands. A kernel with anything else keeps LLVM's code."""
