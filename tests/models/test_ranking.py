import lzma
from collections import Counter

import numpy as np
import pytest
from scipy import sparse

from lmkit.models.ranking import pagerank
from lmkit.runtime.errors import LmkitError


@pytest.fixture
def links():
    random = np.random.default_rng(0)
    return random.integers(50, size=150), random.integers(60, size=150), random.random(150)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("personal", [None, {3: 1, 7: 2}])
def test_against_linear_algebra(links, weighted, personal):
    links = links if weighted else tuple(np.unique(links[:2], axis=1))
    ranks = pagerank(links, 0.9, personal=personal)
    size = len(ranks)
    restart = np.array([personal.get(i, 0) if personal else 1 for i in range(size)])
    matrix = np.zeros((size, size))
    np.add.at(matrix, links[:2], links[2] if weighted else 1)
    matrix[~matrix.any(axis=1)] = restart
    matrix /= matrix.sum(axis=1, keepdims=True)
    expected = np.linalg.solve(np.eye(size) - 0.9 * matrix.T, 0.1 * restart / restart.sum())
    assert abs(ranks.probabilities - expected).sum() - 1e-14 <= ranks.error <= 1e-10


def test_against_igraph(links):
    graph = pytest.importorskip("igraph").Graph(np.column_stack(links[:2]).tolist(), directed=True)
    assert pagerank(links[:2]).probabilities == pytest.approx(graph.pagerank(), abs=1e-10)


def test_every_form_of_links_ranks_alike(links):
    expected = dict(pagerank(links))
    triples = list(zip(*(column.tolist() for column in links), strict=True))
    matrix = sparse.coo_array((links[2], links[:2]), shape=(len(expected),) * 2)
    for form in triples, iter(triples), np.column_stack(links), matrix:
        assert dict(pagerank(form, pages=expected)) == pytest.approx(expected, abs=1e-10)


@pytest.mark.parametrize("name", ["wikispeedia", "cnr-2000"])
def test_real_graphs(data, name):
    ranks = pagerank(data / f"graphs/{name}.tsv.xz")
    with lzma.open(data / f"graphs/{name}.pagerank.tsv.xz", "rt", encoding="utf-8") as file:
        expected = dict(map(str.split, file))
    assert len(ranks) == len(expected)
    assert sum(abs(ranks[page] - float(share)) for page, share in expected.items()) < 1e-9


@pytest.mark.parametrize(
    ("links", "settings", "message"),
    [
        ([], {}, "no links"),
        (["ab"], {}, "a link is"),
        ([("a", "b", -1)], {}, "weighs -1"),
        ([("a", "b", "heavy")], {}, "must be a number"),
        ([("a", "b")], {"damping": 85}, "damping is 85"),
        ([("a", "b")], {"personal": "c"}, "no page 'c'"),
        (np.array([[0, -1]]), {}, "whole numbers"),
        (np.array([[0, 10**12]]), {}, "whole numbers"),
        ((np.arange(2), np.arange(3)), {}, "same length"),
    ],
)
def test_mistakes(links, settings, message):
    with pytest.raises(LmkitError, match=message):
        pagerank(links, **settings)


def test_counted_links_keep_their_counts():
    clicks = [("a", "b"), ("a", "b"), ("a", "b"), ("a", "c")]
    assert dict(pagerank(Counter(clicks))) == pytest.approx(dict(pagerank(clicks)))


def test_a_string_is_no_list_of_pages():
    with pytest.raises(LmkitError, match="list of pages"):
        pagerank([("a", "b")], pages="pages.txt")


@pytest.mark.parametrize(
    "text",
    [
        "# Undirected graph: star.txt\n# FromNodeId\tToNodeId\n1\t2\n1\t3\n3\t3\n",
        "% sym unweighted\n1 2\n1 3\n3 3\n",
        "Source,Target,Type\n1,2,Undirected\n1,3,Undirected\n3,3,Undirected\n",
    ],
)
def test_undirected_links(tmp_path, text):
    (tmp_path / "star").write_text(text)
    links = [("1", "2"), ("1", "3"), ("3", "3")]
    expected = pytest.approx(dict(pagerank([*links, ("2", "1"), ("3", "1")])))
    assert dict(pagerank(tmp_path / "star")) == expected
    assert dict(pagerank(links, undirected=True)) == expected
    assert dict(pagerank(tmp_path / "star", undirected=False)) == dict(pagerank(links))


@pytest.mark.parametrize("size", [3, 4])
def test_a_dense_adjacency_matrix_is_not_taken_for_links(size):
    matrix = 1 - np.eye(size)
    for links in matrix, matrix.tolist():
        with pytest.raises(LmkitError, match="adjacency matrix"):
            pagerank(links)
    assert len(pagerank(np.array([[0, 1, 1], [1, 2, 1], [2, 0, 1]]))) == 3
