"""Random problems: families of utilities, and laws of P_human."""
