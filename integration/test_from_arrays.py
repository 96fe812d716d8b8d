import h5py
import ml_dtypes
import numpy as np
import pytest
import tensorstore as ts
import zarr
from libraries import client, column, encoded, everything, files, pixels, refusal_names, same  # noqa: F401

import tensorql
from tensorql import Tensor


@pytest.mark.parametrize("version", [2, 3])
def test_zarr(version):
    group = zarr.open_group("in", mode="w", zarr_format=version)
    group.create_array("frames", data=pixels(0, (23, 4, 5)), chunks=(5, 2, 5))
    group.create_array("sparse", shape=(23,), dtype="f4", chunks=(4,), fill_value=7)[9] = 1
    group.create_group("meta").create_array("name", shape=(23,), dtype=str)[:] = [f"é{i}" for i in range(23)]
    group = zarr.open_group("in", mode="r")
    tensorql.from_arrays(group, "out")
    assert tensorql.open("out").schema == {"frames": Tensor("uint8[4,5]"), "meta/name": Tensor(str), "sparse": Tensor("float32")}
    for name in ("frames", "meta/name", "sparse"):
        same(column(name), group[name][:])
    refusal_names(tensorql.from_arrays, "in")


def test_tensorstore_with_n5_an_origin_and_bfloat16():
    spec = {"driver": "n5", "kvstore": {"driver": "file", "path": "in/"}}
    volume = ts.open(spec, create=True, dtype=ts.uint16, shape=[20, 3, 4], chunk_layout=ts.ChunkLayout(chunk_shape=[6, 3, 2])).result()
    volume.write(pixels(0, (20, 3, 4))).result()
    arrays = {"part": volume[7:18], "half": ts.array(np.linspace(0, 1, 22).reshape(11, 2).astype(ml_dtypes.bfloat16))}
    tensorql.from_arrays(arrays, "out")
    assert tensorql.open("out").schema == {"part": Tensor("uint16[3,4]"), "half": Tensor("bfloat16[2]")}
    same(column("part"), arrays["part"].read().result())
    same(column("half"), arrays["half"].read().result().astype(np.float32))
    refusal_names(tensorql.from_arrays, "in")


def test_hdf5():
    photos = [encoded(pixels(i, (4 + i, 5, 3))) for i in range(3)]
    with h5py.File("in.h5", "w") as file:
        file.create_dataset("x", data=pixels(0, (3, 7)).astype(">f8"), chunks=(2, 3), compression="gzip")
        file["meta/text"] = ["a", "é", ""]
        file["meta/fixed"] = np.array([b"ab", b"c", b"d"])
        file["table"] = np.array([(1, 0.5), (2, 1.5), (3, 2.5)], [("n", "i2"), ("f", "f4")])
        file.create_dataset("kind", data=[1, 0, 1], dtype=h5py.enum_dtype({"dog": 1, "cat": 0}, basetype="u1"))
        lists, images = (file.create_dataset(name, (3,), h5py.vlen_dtype(t)) for name, t in (("lists", "i4"), ("photo", "u1")))
        for i in range(3):
            lists[i], images[i] = np.arange(2 * i), np.frombuffer(photos[i], np.uint8)
    with h5py.File("in.h5") as file:
        tensorql.from_arrays(file, "out", tensors={"photo": Tensor.image()})
        for name in ("x", "kind", "lists"):
            same(column(name), file[name][:])
        for name in ("meta/text", "meta/fixed"):
            assert column(name) == file[name].asstr()[:].tolist()
        for name in "nf":
            same(column("table/" + name), file["table"][name])
    assert files("photo") == photos and everything().schema["kind"].classes == ("cat", "dog")
    refusal_names(tensorql.from_arrays, "in.h5")


def test_a_group_that_holds_itself():
    with h5py.File("in.h5", "w") as file:
        file["again"] = file["/"]
        with pytest.raises(ValueError, match="hold themselves"):
            tensorql.from_arrays(file, "out")
