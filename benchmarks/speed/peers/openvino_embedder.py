"""The mean of each text's hidden states, by OpenVINO."""

from openvino_queue import answer_with

answer_with(lambda rows, states: [states[at, : len(row)].mean(axis=0) for at, row in enumerate(rows)])
