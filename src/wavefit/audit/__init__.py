"""The proof of finished code. `proof.py` has its theory."""
