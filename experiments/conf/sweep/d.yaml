# @package _global_
d: [2, 4, 16, 64, 256, 768]
delta: [0.01, 0.1]
