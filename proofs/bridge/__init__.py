"""What ties the Coq proofs to the Python code. `check.py` runs it."""
