import numpy as np
import pytest

from engine.memory.index import Index


@pytest.mark.parametrize("size", [100, 5000])
def test_a_row_is_found_as_soon_as_it_is_added_and_until_it_is_removed(size):
    vectors = (np.random.default_rng(0).normal(size=(size, 128)) + 3).astype(np.float32)
    index = Index(128, np.dtype(np.int64))

    def nearest(numbers):
        return index.records[index.search(vectors[numbers] + 0.05, 4)[1][:, 0]].tolist()

    index.add(vectors[:-1], np.arange(size - 1))
    assert nearest([0, 7]) == [0, 7]
    index.add(vectors[-1:], np.array([size - 1]))
    index.remove(index.records < 8)
    assert nearest([8, size - 1]) == [8, size - 1]
    assert min(nearest([0, 7])) >= 8
