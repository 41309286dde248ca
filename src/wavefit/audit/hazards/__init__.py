"""The distances that the hardware needs between instructions, and does not keep by itself."""
