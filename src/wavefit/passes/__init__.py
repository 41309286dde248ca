"""The transformations of a function, each behind one protocol. `order.py` lists them."""
