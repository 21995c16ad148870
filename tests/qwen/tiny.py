"""A random Qwen2.5-VL of two layers, with the stock processor and a tokenizer of single bytes."""

import torch
from tokenizers.pre_tokenizers import ByteLevel
from transformers import (
    Qwen2_5_VLConfig,
    Qwen2_5_VLForConditionalGeneration,
    Qwen2_5_VLProcessor,
    Qwen2Tokenizer,
    Qwen2VLImageProcessor,
    Qwen2VLVideoProcessor,
)

CONTEXT = 128_000
CONTROL = ("endoftext", "im_start", "im_end", "vision_start", "vision_end", "image_pad", "video_pad")
TEMPLATE = (
    "{% for turn in messages %}<|im_start|>{{ turn.role }}\n{% for piece in turn.content %}"
    "{% if piece.type == 'text' %}{{ piece.text }}"
    "{% else %}<|vision_start|>{{ '<|' ~ piece.type ~ '_pad|>' }}<|vision_end|>{% endif %}"
    "{% endfor %}<|im_end|>\n{% endfor %}{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)


def write_model(folder):
    tokenizer = Qwen2Tokenizer(vocab={byte: n for n, byte in enumerate(sorted(ByteLevel.alphabet()))}, merges=[])
    tokenizer.add_tokens([f"<|{name}|>" for name in CONTROL], special_tokens=True)
    ids = {name: tokenizer.convert_tokens_to_ids(f"<|{name}|>") for name in CONTROL}
    images, videos = Qwen2VLImageProcessor(), Qwen2VLVideoProcessor()
    Qwen2_5_VLProcessor(images, tokenizer, videos, chat_template=TEMPLATE).save_pretrained(folder)

    small = {"hidden_size": 32, "intermediate_size": 64, "initializer_range": 0.3}
    text = {
        "vocab_size": len(tokenizer),
        "num_hidden_layers": 2,
        "num_attention_heads": 2,
        "num_key_value_heads": 1,
        "max_position_embeddings": CONTEXT,
        "rope_parameters": {"rope_type": "default", "rope_theta": 10_000.0, "mrope_section": [2, 3, 3]},
        "bos_token_id": ids["endoftext"],
        "eos_token_id": ids["im_end"],
    }
    vision = {"depth": 2, "num_heads": 2, "out_hidden_size": 32, "fullatt_block_indexes": [1], "tokens_per_second": 2}
    config = Qwen2_5_VLConfig(
        text_config=small | text,
        vision_config=small | vision,
        image_token_id=ids["image_pad"],
        video_token_id=ids["video_pad"],
        vision_start_token_id=ids["vision_start"],
        vision_end_token_id=ids["vision_end"],
    )
    torch.manual_seed(0)
    model = Qwen2_5_VLForConditionalGeneration(config)
    # Settings that a checkpoint may carry, and that could spoil sampling or batching.
    model.generation_config.update(
        do_sample=True, top_k=1, repetition_penalty=1.05, eos_token_id=[ids["im_end"], ids["endoftext"]]
    )
    model.save_pretrained(folder)
    return str(folder)
