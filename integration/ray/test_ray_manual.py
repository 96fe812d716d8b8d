from manual.session import run_page


def test_the_examples_for_ray_run(tql, tmp_path):
    # The nodes have no endpoint in their environment, so a folder that they share stands for the bucket.
    run_page("docs/ray.md", tmp_path, {"tql": tql.path}, bucket=str(tmp_path / "bucket"))
