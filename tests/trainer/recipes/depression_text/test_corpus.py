from collections import defaultdict

from trainer.recipes.depression_text.corpus.build import write_corpus
from trainer.recipes.depression_text.corpus.crises import made_up_messages
from trainer.recipes.depression_text.corpus.ratings import made_up, rated
from trainer.recipes.depression_text.corpus.sources import Post, read_posts
from trainer.recipes.depression_text.data import read_texts


def test_held_out_posts_keep_their_sources_label_and_unrated_ones_teach_nothing(tmp_path):
    tags = ("depression", "casualconversation", "offmychest")
    posts = [
        Post(text := f"a {split} {word} post of {tag}", text, "reddit_2024", tag, split)
        for split in ("train", "validation", "test")
        for tag in tags
        for word in ("first", "second")
    ]
    write_corpus(posts, tmp_path / "corpus.csv")
    texts = read_texts([tmp_path / "corpus.csv"])
    assert {(text.split, text.source, text.label) for text in texts} == {
        *(("train", "made_up", label) for label in (0, 1)),
        *((split, "r/depression", 1) for split in ("validation", "test")),
        *((split, "r/casualconversation", 0) for split in ("validation", "test")),
    }
    taught = {text.text: text.soft_label for text in texts if text.split == "train"}
    by_severity = sorted(taught, key=made_up().get)
    assert [taught[text] for text in by_severity] == sorted(taught.values())


def test_the_ratings_find_their_posts_and_cover_no_test_post(shared_data):
    openings, sentences = rated(read_posts(shared_data / "text"))
    assert len(openings) > 15_000
    assert len(sentences) > 9_000
    assert {one.post.split for one in openings if len(one.text) > 200} == {"train", "validation"}
    labels = defaultdict(set)
    for _, post, rating in openings:
        labels[post.source].add(rating.label)
    assert all(found == {0, 1} for found in labels.values())


def test_no_made_up_message_is_in_two_splits():
    splits = [{one.words for one in made_up_messages(name)} for name in ("validation", "test")]
    taught = {one.words for one in made_up_messages("train")}
    assert min(map(len, splits)) > 800
    assert not (splits[0] & splits[1]) | (splits[0] & taught) | (splits[1] & taught)
