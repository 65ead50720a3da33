"""A classifier's log-odds, by OpenVINO."""

from batches import log_odds
from openvino_queue import answer_with

answer_with(lambda _, logits: log_odds(logits))
