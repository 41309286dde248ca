"""What must be done before a barrier or an atomic. Finished code shows no fences, so promises stand in for them."""
