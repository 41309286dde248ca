"""What the round trip through MIR text loses, and how to put it back."""
