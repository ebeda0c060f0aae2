import numpy as np

from trainer.recipes.summarizer.linear import quantise_weights


def test_weights_use_eight_bits_yet_cannot_overflow_without_vnni():
    weight = np.random.default_rng(0).standard_t(3, (200, 64)).astype(np.float32)
    weight[0] = 1
    levels, scales = quantise_weights(weight)
    pairs = levels[:, ::2].astype(int) + levels[:, 1::2]
    assert 255 * np.abs(pairs).max() <= np.iinfo(np.int16).max
    assert np.abs(levels).max() == 127
    assert (np.abs(levels * scales[:, None] - weight) <= 0.501 * scales[:, None]).all()
