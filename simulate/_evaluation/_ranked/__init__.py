"""The tail of regret with sampled candidates, bounded from the whole problem.

docs/proofs.md has the proof, under "The best candidate drawn". Hypotheses are ranked by their
expected score. If z is the best one drawn and y is picked, then both were drawn, nothing before z
was, and y scored at least as high as z. Chernoff's bound on that is summed over the pairs.
"""
