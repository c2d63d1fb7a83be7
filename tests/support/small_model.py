"""A small model of the Llama family from Hugging Face, as the GGUF file that local servers load.

python -m tests.support.small_model REPOSITORY FILE
"""

import json
import sys
from pathlib import Path

import gguf
import numpy as np
from filelock import FileLock
from huggingface_hub import snapshot_download
from safetensors import deserialize

from tests.support.shared import PROJECT

SMALLEST = "HuggingFaceTB/SmolLM2-135M-Instruct"
_FILES = ["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"]


def smallest():
    """Its file, which is made once."""
    file = PROJECT / ".cache" / "models" / "smollm2-135m.gguf"
    file.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(file.with_suffix(".lock")):
        if not file.exists():
            convert(SMALLEST, file.with_suffix(".part"))
            file.with_suffix(".part").rename(file)
    return file


def convert(repository, file):
    folder = Path(snapshot_download(repository, allow_patterns=_FILES))
    config, tokenizer, special = (json.loads((folder / name).read_bytes()) for name in _FILES[:3])
    writer = gguf.GGUFWriter(file, "llama")
    _add_shape(writer, config)
    _add_tokenizer(writer, config, tokenizer, special["chat_template"])
    _add_weights(writer, config, (folder / "model.safetensors").read_bytes())
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _add_shape(writer, config):
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_vocab_size(config["vocab_size"])
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)


def _add_tokenizer(writer, config, tokenizer, template):
    numbers, merges = tokenizer["model"]["vocab"], tokenizer["model"]["merges"]
    tokens = sorted(numbers, key=numbers.get)
    control = {each["content"] for each in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType["CONTROL" if each in control else "NORMAL"] for each in tokens])
    writer.add_token_merges([each if isinstance(each, str) else " ".join(each) for each in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(template)


def _add_weights(writer, config, content):
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    for name, tensor in sorted(deserialize(content)):
        # NumPy has no bfloat16, which is the upper half of a float32.
        halves = np.frombuffer(tensor["data"], np.uint16).reshape(tensor["shape"])
        weights = (halves.astype(np.uint32) << 16).view(np.float32)
        if count := heads.get(name.split(".")[-2]):
            # llama.cpp rotates neighbouring rows of a head together, where transformers pairs its halves.
            weights = weights.reshape(count, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)
        kind = gguf.GGMLQuantizationType["Q8_0" if weights.ndim == 2 else "F32"]
        writer.add_tensor(names.get_name(name, [".weight"]), gguf.quantize(weights, kind), raw_dtype=kind)


if __name__ == "__main__":
    convert(*sys.argv[1:])
