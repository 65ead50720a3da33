"""Stock int8 behind LitServe, with batching: `python server.py FOLDER WORKERS THREADS BATCH PORT`."""

import sys

import litserve
from stock import Stock

folder, workers, threads, batch, port = sys.argv[1], *map(int, sys.argv[2:])


class Sentiment(litserve.LitAPI):
    def setup(self, device):
        self.model = Stock(folder, threads)

    def decode_request(self, request):
        return self.model.tokenize(request["text"])

    def batch(self, inputs):
        return inputs

    def predict(self, rows):
        return self.model.classify(rows)

    def encode_response(self, log_odds):
        return log_odds


if __name__ == "__main__":
    api = Sentiment(max_batch_size=batch, batch_timeout=0.002)
    server = litserve.LitServer(api, accelerator="cpu", workers_per_device=workers, timeout=False)
    server.run("127.0.0.1", port, num_api_servers=1, log_level="error", generate_client_file=False)
