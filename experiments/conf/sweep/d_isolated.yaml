# @package _global_
world:
  family: rivals
  size: 4096
model: human
candidates: all
d: [2, 4, 16, 64, 256, 768]
delta: [0.01, 0.1]
replicates: 5
trials: 2000
