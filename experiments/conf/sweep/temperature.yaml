# @package _global_
temperature: [0.1, 0.3, 1, 3, 10]
temperature_kind: [paper, power]
