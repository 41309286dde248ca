"""LLVM IR as text: the one reader of it outside the proofs."""
