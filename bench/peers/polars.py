"""Polars, on frames in memory, with each of its engines."""

from functools import cache, partial

import polars as pl

from peers.contender import Phrasings, query, serve
from reference import sources


@cache
def _frame(source: str) -> pl.LazyFrame:
    frame = pl.DataFrame(sources.read(source))
    if source == "table":
        frame = frame.with_columns(pl.col("split").cast(pl.Enum(sources.SPLITS)))
    return frame.rechunk().lazy()


def _collected(plans: dict[str, pl.LazyFrame]) -> Phrasings:
    return {
        f"{name}, {engine}": query(partial(plan.collect, engine=engine), lambda frame: frame.to_numpy().T)
        for name, plan in plans.items()
        for engine in ("in-memory", "streaming")
    }


def _where(source: str, condition: pl.Expr) -> Phrasings:
    frame = _frame(source)
    return _collected({"filter": frame.filter(condition).select("id"), "arg_where": frame.select(pl.arg_where(condition))})


def _top(frame: pl.LazyFrame, count: int) -> Phrasings:
    score = pl.col("score")
    return _collected(
        {
            "sort and head": frame.sort("score", descending=True).head(count).select("id"),
            "threshold": frame.filter(score >= score.top_k(count).min()).sort("score", descending=True).head(count).select("id"),
            "top_k": frame.top_k(count, by="score").sort("score", descending=True).select("id"),
        }
    )


def _sort() -> Phrasings:
    frame = _frame("table")
    return _collected({"sort": frame.sort("score").select("id"), "arg_sort": frame.select(pl.col("score").arg_sort())})


def _nearest() -> Phrasings:
    vector = pl.col("embedding")
    unit = _frame("vectors").with_columns(vector / vector.arr.dot(vector).sqrt()).collect().lazy()
    probe = pl.lit(sources.probe().tolist(), pl.Array(pl.Float32, sources.DIMENSIONS))
    return _top(unit.select("id", score=vector.arr.dot(probe)), 10)


if __name__ == "__main__":
    serve(
        pl.__version__,
        {
            "Q1": lambda: _where("table", pl.col("label") == 3),
            "Q2": lambda: _where("table", (pl.col("score") > 0.9) & (pl.col("split") == "train")),
            "Q3": lambda: _top(_frame("table"), 100),
            "Q4": _sort,
            "Q5": lambda: _collected({"group_by": _frame("table").group_by("label").agg(pl.len(), pl.mean("score"))}),
            "Q6": lambda: _where("table", pl.col("caption").str.contains("word", literal=True)),
            "Q7": _nearest,
            "Q8": lambda: _where("fashion", pl.col("image").arr.sum() > 100 * 28 * 28),
        },
    )
