"""faiss, with a flat index of vectors that are normalised beforehand."""

import faiss

from peers.contender import Phrasings, query, serve
from reference import sources


def _nearest() -> Phrasings:
    vectors, probe = sources.column("vectors", "embedding"), sources.probe()[None]
    faiss.normalize_L2(vectors)
    flat = faiss.IndexFlatIP(sources.DIMENSIONS)
    flat.add(vectors)
    # A flat index shares out queries among threads, so one query may need shards to use every core.
    shards = faiss.IndexShards(sources.DIMENSIONS, True, True)
    for _ in range(faiss.omp_get_max_threads()):
        shards.add_shard(faiss.IndexFlatIP(sources.DIMENSIONS))
    shards.add(vectors)
    return {"flat": query(lambda: flat.search(probe, 10)[1]), "flat shards": query(lambda: shards.search(probe, 10)[1])}


if __name__ == "__main__":
    serve(faiss.__version__, {"Q7": _nearest})
