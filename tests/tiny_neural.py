"""Tiny random models in folders, which need no download. Importing this skips without the extra."""

import pytest

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")
tokenizers = pytest.importorskip("tokenizers")

SIZES = {
    "llama": {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2},
    "gpt2": {"n_embd": 16, "n_head": 2},
    "mistral": {
        "hidden_size": 16,
        "intermediate_size": 16,
        "num_attention_heads": 2,
        "num_key_value_heads": 2,
        "sliding_window": 5,
    },
    "bloom": {"hidden_size": 16, "n_head": 2},
    "mamba": {"hidden_size": 16, "state_size": 4},
}


def save_tiny(folder, kind="llama", positions=64):
    tokenizer = tokenizers.ByteLevelBPETokenizer()
    text = ['"The cat sat on the mat, and The dog sat on a log'] * 2
    tokenizer.train_from_iterator(text, 300, special_tokens=["<s>"], show_progress=False)
    wrapped = transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer._tokenizer, bos_token="<s>"
    )
    wrapped.save_pretrained(folder)
    config = transformers.AutoConfig.for_model(
        kind,
        vocab_size=300,
        num_hidden_layers=2,
        max_position_embeddings=positions,
        initializer_range=0.5,
        **SIZES[kind],
    )
    torch.manual_seed(0)
    transformers.AutoModelForCausalLM.from_config(config).save_pretrained(folder)
    return folder


def plain_logs(model, pieces):
    """Each next piece's natural log after each prefix, with no tree and nothing kept."""
    with torch.inference_mode():
        logits = model.network(torch.tensor([[model.start, *pieces]])).logits[0]
    return logits.log_softmax(-1).numpy()
