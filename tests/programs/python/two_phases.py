"""Two phases that reach OpenMP through scikit-learn, each with a region that the other lacks."""

import json

import numpy
from sklearn.cluster import KMeans
from sklearn.neighbors import NearestNeighbors

points = numpy.random.default_rng(1).random((12000, 16))


def cluster():
    model = KMeans(64, init="random", n_init=1, max_iter=60, tol=0, random_state=1)
    return model.fit(points).n_iter_  # clustering


def search():
    index = NearestNeighbors(n_neighbors=5, algorithm="brute").fit(points)
    return index.kneighbors(points[:6000])  # searching


iterations = cluster()
search()
print(json.dumps({"iterations": iterations}))
