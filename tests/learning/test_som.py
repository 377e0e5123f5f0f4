import numpy as np
from sklearn.cluster import KMeans

from oceancarbon.learning.som import fit_som, nearest_node


def test_nodes_find_a_lattice_of_clusters_and_keep_its_order():
    random = np.random.default_rng(0)
    lattice = np.indices((3, 4)).reshape(2, -1).T
    rotation = np.linalg.qr(random.normal(size=(5, 5)))[0][:2]
    centres = 100 + 10.0 * lattice @ rotation
    samples = np.repeat(centres, 200, axis=0) + random.normal(size=(2400, 5))

    nodes = fit_som(samples, (3, 4))

    matched = nearest_node(nodes, centres)
    np.testing.assert_allclose(nodes, centres[matched], atol=0.25)
    steps = np.abs(lattice[:, None] - lattice)
    np.testing.assert_array_equal(steps[np.ix_(matched, matched)], steps)


def test_the_fit_is_as_close_as_that_of_k_means():
    samples = np.random.default_rng(1).gamma(2, size=(3000, 4)) * [4, 3, 1, 1]
    nodes = fit_som(samples, (3, 4))
    squares = ((samples - nodes[nearest_node(samples, nodes)]) ** 2).sum()
    assert squares < 1.05 * KMeans(12, n_init=3, random_state=0).fit(samples).inertia_


def test_one_node_is_the_mean():
    samples = np.random.default_rng(2).normal(3, 1, (50, 1))
    np.testing.assert_allclose(fit_som(samples, (1, 1)), [samples.mean(axis=0)])
