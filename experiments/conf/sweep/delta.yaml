# @package _global_
delta: [0.001, 0.003, 0.01, 0.03, 0.1, 0.3]
trials: 100000
