"""The GPU baseline of ../inference.ts: the same model in fp16, replayed as a CUDA graph.

Reads {"folder", "batches"} on standard input, and prints each batch's time and first vector.
"""

import json
import statistics
import sys
import time

import torch
from transformers import AutoModel


@torch.inference_mode()
def measure(model: torch.nn.Module, batch: list[list[int]]) -> dict[str, object]:
    ids = torch.tensor(batch, device="cuda")

    # The texts are equally long, so no mask is needed, which allows the fastest attention.
    def forward() -> torch.Tensor:
        hidden = model(input_ids=ids).last_hidden_state
        return torch.nn.functional.normalize(hidden.mean(dim=1), dim=1)

    with torch.cuda.stream(torch.cuda.Stream()):
        for _ in range(3):
            forward()
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        vectors = forward()

    times = []
    for _ in range(300):
        start = time.perf_counter()
        graph.replay()
        torch.cuda.synchronize()
        times.append((time.perf_counter() - start) * 1e6)
    return {"microseconds": statistics.median(times[50:]), "vector": vectors[0].tolist()}


def main() -> None:
    request = json.load(sys.stdin)
    model = AutoModel.from_pretrained(request["folder"], add_pooling_layer=False)
    model = model.half().cuda().eval()
    print(json.dumps([measure(model, batch) for batch in request["batches"]]))


if __name__ == "__main__":
    main()
