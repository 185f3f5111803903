"""llama.cpp's server, as a program of its own, so that a crash in it cannot lose a conversation.

It reads its settings from stdin, prints its address, and ends when stdin closes. The system closes
that pipe however our main program ends, so the server never outlives it.
"""

import json
import os
import sys


def main() -> None:
    settings = json.loads(sys.stdin.readline())  # Other users could read a key in the arguments.
    import xllamacpp

    params = xllamacpp.CommonParams()
    params.model.path, params.n_ctx = settings["model"], settings["window"]
    params.hostnames, params.port, params.api_keys = ["127.0.0.1"], 0, [settings["key"]]
    params.ui, params.verbosity = False, 1
    params.n_parallel, params.cache_ram_mib = 1, 0  # It holds one conversation at a time.
    params.slot_save_path = settings["cache"] + os.sep
    params.n_batch = params.n_ubatch = 256  # It notices Ctrl-C between two batches of tokens.
    params.fit_params = params.warmup = False  # Both are trial runs, which delay each start.
    # llama.cpp rearranges the weights for the processor. A mapped file would be a second copy.
    params.load_mode = xllamacpp.llama_load_mode.LLAMA_LOAD_MODE_NONE
    params.n_ctx_checkpoints = 4  # Some kinds of model would keep 32 copies of their state.
    if sys.platform == "linux" and (cores := len(os.sched_getaffinity(0))) != os.cpu_count():
        params.cpuparams.n_threads = params.cpuparams_batch.n_threads = cores
    # A reply that repeats 16 tokens of the prompt is probably copying, as when it rewrites a
    # file. So the next tokens are guessed, and the model checks them all in one pass.
    guessing = params.speculative
    guessing.types = [xllamacpp.common_speculative_type.COMMON_SPECULATIVE_TYPE_NGRAM_SIMPLE]
    guessing.ngram_simple.size_n, guessing.ngram_simple.size_m = 16, 16
    server = xllamacpp.Server(params)
    print(server.listening_address, flush=True)
    sys.stdin.read()
    os._exit(0)  # An orderly exit would wait for the reply that is under way.


if __name__ == "__main__":
    main()
