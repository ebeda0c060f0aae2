import pytest

from services.depression_text.plain import plain
from tests.support.posts import made_up_posts, write_posts
from trainer.recipes.base import Context


@pytest.fixture(scope="session")
def posts_file(tmp_path_factory):
    return write_posts(tmp_path_factory.mktemp("posts") / "posts.csv", 160)


@pytest.fixture
def context(tmp_path):
    (tmp_path / "scratch").mkdir()
    return Context(0, tmp_path / "scratch")


@pytest.fixture(scope="session")
def tiny_backbone(tmp_path_factory):
    """A BERT of random weights that knows the made-up posts' words."""
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    folder = tmp_path_factory.mktemp("backbone")
    words = sorted({word for text, _ in made_up_posts(160) for word in plain(text).split()})
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words]
    BertTokenizer({token: index for index, token in enumerate(tokens)}).save_pretrained(folder)
    torch.manual_seed(0)
    config = BertConfig(
        vocab_size=len(tokens),
        hidden_size=32,
        num_hidden_layers=2,
        num_attention_heads=2,
        intermediate_size=64,
        max_position_embeddings=256,
        initializer_range=0.1,
    )
    BertModel(config).save_pretrained(folder)
    return str(folder)
