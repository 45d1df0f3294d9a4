"""Monte Carlo trials: drawing references, and decoding them."""
