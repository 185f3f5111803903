"""Turning SmolLM3's weights, as its maker publishes them, into one GGUF file for llama.cpp."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

Format = gguf.GGMLQuantizationType
ROWS_AT_ONCE = 256  # Converting a few rows at a time keeps the memory low.


def convert(weights: Path, output: Path) -> None:
    config = json.loads((weights / "config.json").read_bytes())
    writer = gguf.GGUFWriter(output, "smollm3")
    describe_network(writer, config)
    describe_tokenizer(writer, config, json.loads((weights / "tokenizer.json").read_bytes()))
    writer.add_chat_template((weights / "chat_template.jinja").read_text(encoding="utf-8"))

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.SMOLLM3, config["num_hidden_layers"])
    heads = {"attn_q": config["num_attention_heads"], "attn_k": config["num_key_value_heads"]}
    for their_name, tensor in tqdm(list(read_tensors(weights)), "Building", unit=" tensors"):
        name = str(names.get_name(their_name, try_suffixes=[".weight"]))
        kind = name.split(".")[-2]
        if tensor.ndim == 1:
            writer.add_tensor(name, as_float(tensor))
            continue
        if kind in heads:  # llama.cpp wants the two halves of each head's rows interleaved.
            halves = tensor.reshape(heads[kind], 2, -1, tensor.shape[1])
            tensor = halves.swapaxes(1, 2).reshape(tensor.shape)
        # Rounding harms these tensors most, so they keep 8 bits for each weight and not 4.
        chosen = Format.Q8_0 if kind in ("token_embd", "attn_k", "attn_v") else Format.Q4_0
        pieces = np.array_split(tensor, len(tensor) // ROWS_AT_ONCE)
        packed = np.concatenate([gguf.quantize(as_float(rows), chosen) for rows in pieces])
        writer.add_tensor(name, packed, raw_dtype=chosen)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def describe_network(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_name("SmolLM3-3B")
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q4_0)
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])


def describe_tokenizer(writer: gguf.GGUFWriter, config: dict[str, Any], tokenizer: Any) -> None:
    tokens = {n: (text, gguf.TokenType.NORMAL) for text, n in tokenizer["model"]["vocab"].items()}
    for added in tokenizer["added_tokens"]:
        kind = gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
        tokens[added["id"]] = added["content"], kind
    texts, kinds = zip(*(tokens[number] for number in sorted(tokens)), strict=True)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smaug-bpe")  # llama.cpp's name for the way this model splits text
    writer.add_token_list(list(texts))
    writer.add_token_types(list(kinds))
    writer.add_token_merges([" ".join(pair) for pair in tokenizer["model"]["merges"]])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)


def read_tensors(weights: Path) -> Iterator[tuple[str, NDArray[np.uint16]]]:
    """A safetensors file holds the size of a JSON index, the index, and then the numbers."""
    for file in sorted(weights.glob("*.safetensors")):
        with file.open("rb") as stream:
            index = json.loads(stream.read(int.from_bytes(stream.read(8), "little")))
            start = stream.tell()
        index.pop("__metadata__", None)
        for name, about in index.items():
            offset = start + about["data_offsets"][0]
            yield name, np.memmap(file, np.uint16, "r", offset, tuple(about["shape"]))


def as_float(tensor: NDArray[np.uint16]) -> NDArray[np.float32]:
    """The weights are bfloat16 numbers, which are the upper halves of ordinary floats."""
    return (np.asarray(tensor, np.uint32) << 16).view(np.float32)
