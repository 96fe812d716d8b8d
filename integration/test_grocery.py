"""Real photos import, filter by class name and stream, with the pixels that Pillow decodes."""

import json
import shutil

import numpy as np
import pyarrow as pa
import pytest
from engine import Driver
from PIL import Image


@pytest.fixture(scope="module")
def photos(corpus, tmp_path_factory):
    """The grocery photos all have one size, so COCO's join them as one more class."""
    root = tmp_path_factory.mktemp("photos")
    shutil.copytree(corpus / "grocery" / "val", root, dirs_exist_ok=True, copy_function=shutil.copyfile)
    root.chmod(0o755)
    shutil.copytree(corpus / "coco" / "images", root / "Scenes", copy_function=shutil.copyfile)
    return root


@pytest.fixture(scope="module")
def dataset(tql, photos, tmp_path_factory):
    path = tmp_path_factory.mktemp("grocery") / "photos.tql"
    tql("import", photos, "-d", path)
    return path


@pytest.fixture(scope="module", params=["libjpeg-turbo", "image/jpeg"])
def decoder(request, tql, driver_path):
    """A driver, and by how many levels of 255 its pixels may differ from Pillow's."""
    turbo = request.param == "libjpeg-turbo"
    if turbo and b"libjpeg-turbo (API" not in tql("version"):
        pytest.skip("libjpeg-turbo is not installed")
    with Driver(driver_path, **({} if turbo else {"TQL_TURBOJPEG": "off"})) as driver:
        yield driver, 0 if turbo else 4


def files_in(folder):
    return sorted(folder.rglob("*.jpg"), key=str)


def assert_near(pixels, image, tolerance):
    want = np.asarray(image)
    assert (pixels.shape, pixels.dtype) == (want.shape, want.dtype)
    assert np.abs(pixels.astype(np.int16) - want).max() <= tolerance


def test_filter_by_class_name(tql, corpus, tmp_path):
    source, dataset = corpus / "grocery", tmp_path / "grocery.tql"
    tql("import", source, "-d", dataset)
    files = files_in(source)
    rows = [json.loads(line) for line in tql("-d", dataset, "-f", "jsonl", "SELECT path, label").splitlines()]
    assert rows == [{"path": file.relative_to(source).as_posix(), "label": file.parent.name} for file in files]

    wanted = [file for file in files if file.parent.name in ("Asparagus", "Banana")]
    table = pa.ipc.open_stream(tql("-d", dataset, "-f", "arrow", "SELECT * WHERE label IN ('Asparagus', 'Banana')")).read_all()
    assert set(table["label"].to_pylist()) == {"Asparagus", "Banana"}
    assert table["label"].to_pylist() == [file.parent.name for file in wanted]
    assert table["image"].to_pylist() == [file.read_bytes() for file in wanted]


def test_ragged_batches(decoder, dataset, photos):
    driver, tolerance = decoder
    files = files_in(photos)
    classes = sorted({file.parent.name for file in files})
    batches = driver.epoch(dataset, "SELECT image, label", BatchSize=32, Shuffle=True)
    assert sorted(position for batch in batches for position in batch["positions"]) == list(range(len(files)))
    assert any(len({pixels.shape for pixels in batch["image"]}) > 1 for batch in batches)
    for batch in batches:
        for position, pixels, label in zip(batch["positions"], batch["image"], batch["label"], strict=True):
            assert classes[label] == files[position].parent.name
            assert_near(pixels, Image.open(files[position]), tolerance)


def test_resized_batches(decoder, dataset, photos):
    driver, tolerance = decoder
    files = files_in(photos)
    query = "SELECT image WHERE label IN ('Banana', 'Scenes')"
    batches = driver.epoch(dataset, query, BatchSize=8, Shuffle=True, Transform="resize(96,128)")
    wanted = [position for position, file in enumerate(files) if file.parent.name in ("Banana", "Scenes")]
    assert sorted(position for batch in batches for position in batch["positions"]) == wanted
    for batch in batches:
        assert batch["image"].shape == (len(batch["positions"]), 96, 128, 3)
        for position, pixels in zip(batch["positions"], batch["image"], strict=True):
            assert_near(pixels, Image.open(files[position]).resize((128, 96), Image.Resampling.BILINEAR), tolerance)


def test_arrow_holds_ragged_pixels(tql, dataset, photos):
    query = "SELECT SHAPE(image) AS shape, image[::7, ::5] AS thinned WHERE label = 'Scenes'"
    table = pa.ipc.open_stream(tql("-d", dataset, "-f", "arrow", query)).read_all()
    table.validate(full=True)
    assert table["thinned"].type.extension_name == "arrow.variable_shape_tensor"
    for row, file in zip(table.to_pylist(), files_in(photos / "Scenes"), strict=True):
        want = np.asarray(Image.open(file))
        assert tuple(row["shape"]) == want.shape
        assert_near(np.array(row["thinned"]["data"], np.uint8).reshape(row["thinned"]["shape"]), want[::7, ::5], 4)
