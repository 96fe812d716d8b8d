"""What the examples take the reader to have: small made-up files, and the datasets that a page starts from."""

import functools
import gzip
import io
import json
import struct
import tarfile
import zipfile

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from PIL import Image

DEMO = "tql demo\n"
PHOTOS = "tql import photos/ -d photos.tql\n"
COCO = "tql import instances_val2017.json val2017/ -d coco.tql\n"
SHOP = "tql import photos/ -d s3://bucket/grocery\n"
CERTIFICATE = (
    "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost"
    " -addext subjectAltName=DNS:localhost -out cert.pem -keyout key.pem\n"
)

# The commands that come before a page's own.
BEFORE = {
    "README.md": DEMO,
    "python/README.md": DEMO,
    "docs/cli.md": DEMO + "export TQL_DATASET=demo.tql\ntql 'CREATE VIEW dresses AS SELECT * WHERE label = 3'",
    "docs/export.md": DEMO,
    "docs/flight.md": DEMO + CERTIFICATE,
    "docs/import-arrow.md": DEMO,
    "docs/indexes.md": "tql import products.parquet -d products.tql --label label",
    "docs/loader.md": DEMO,
    "docs/ray.md": "tql import photos/ -d ../bucket/photos",
    "docs/remote.md": PHOTOS,
    "docs/repl.md": DEMO + COCO + PHOTOS,
    "docs/training.md": PHOTOS,
    "docs/transforms.md": PHOTOS,
    "docs/ui.md": DEMO + COCO + SHOP,
    "docs/versions.md": DEMO,
}


def write(folder):
    for name, data in files().items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)


def objects():
    """What s3://bucket holds."""
    shards = {f"shards/{i:03}.tar": tar({f"{i}.jpg": image(i), f"{i}.cls": b"1"}) for i in range(4)}
    return shards | {f"pictures/{i}.jpg": image(i) for i in range(2)}


@functools.cache
def files():
    places = [f"{split}/{animal}/{i}.jpg" for split in ("train", "val") for animal in ("cat", "dog") for i in range(2)]
    photos = {f"photos/{place}": image(i) for i, place in enumerate(places)}
    idx = {"images-idx3": struct.pack(">4I", 0x803, 2, 28, 28) + bytes(2 * 28 * 28), "labels-idx1": struct.pack(">2I", 0x801, 2) + bytes(2)}
    return {
        **photos,
        **{f"more-{name}": data for name, data in photos.items()},
        "photos.zip": zipped(photos),
        "cat.jpg": image(0),
        "dog.png": image(1, "PNG", (32, 32)),
        "script.tql": b"SELECT COUNT(*);",
        "token": b"open-sesame\n",
        "cifar-10-binary.tar.gz": gzip.compress(tar({"cifar-10-batches-bin/data_batch_1.bin": bytes(2 * 3073)})),
        **{f"fashion-mnist/{split}-{name}-ubyte": data for split in ("train", "t10k") for name, data in idx.items()},
        **coco(),
        **text_tables(),
        **binary_tables(),
    }


def coco():
    images = [{"id": i, "file_name": f"{i}.jpg", "width": 160, "height": 120} for i in range(3)]
    boxes = [(0, 1, [5, 5, 110, 110]), (0, 3, [10, 10, 8, 8]), (1, 8, [20, 30, 60, 40]), (1, 1, [1, 2, 9, 20])]
    instances = {
        "images": images,
        "categories": [{"id": 1, "name": "person"}, {"id": 3, "name": "car"}, {"id": 8, "name": "truck"}],
        "annotations": [
            {"id": i, "image_id": row, "category_id": category, "bbox": box, "area": box[2] * box[3]}
            for i, (row, category, box) in enumerate(boxes)
        ],
    }
    captions = {"images": images, "annotations": [{"id": i, "image_id": i, "caption": "A street"} for i in range(3)]}
    return {
        "instances_val2017.json": json.dumps(instances).encode(),
        "captions_val2017.json": json.dumps(captions).encode(),
        **{f"val2017/{i}.jpg": image(i, size=(120, 160)) for i in range(3)},
    }


def text_tables():
    return {
        "sales.csv": b"item,price\npear,0.5\nplum,0.25\n",
        "export.csv": "shop,day\nCafé,01/02/2024\n".encode("windows-1252"),
        "corpus/0.jsonl.gz": gzip.compress(b'{"embedding": [0.5, 1]}\n{"embedding": [2, 0]}\n'),
        "train.csv": b"file,species\nfern.jpg,fern\n",
        "images/fern.jpg": image(0),
        "catalogue.csv": b"item,url\npear,s3://bucket/pictures/0.jpg\nplum,s3://bucket/pictures/1.jpg\n",
    }


def binary_tables():
    table = pa.table({"id": range(4), "label": [0, 3, 3, 1]})
    vectors = np.random.default_rng(0).standard_normal((2000, 8), np.float32)
    products = {
        "label": ["Dress", "Shirt"] * 1000,
        "caption": ["a long red dress", "a plain blue shirt"] * 1000,
        "price": np.arange(2000),
        "embedding": pa.FixedSizeListArray.from_arrays(vectors.ravel(), 8),
    }

    def feather(file, rows):
        with pa.ipc.new_file(file, rows.schema) as writer:
            writer.write_table(rows)

    def parquet(rows):
        return saved(lambda file: pq.write_table(rows, file))

    return {
        "embeddings.npy": saved(np.save, vectors[:4]),
        "labels.npy": saved(np.save, [0, 1, 1, 0]),
        "query.npy": saved(np.save, vectors[0]),
        "table.parquet": parquet(table),
        "more/2024/part.parquet": parquet(table),
        "features.feather": saved(feather, table),
        "products.parquet": parquet(pa.table(products)),
        "cifar10/plain_text/train-00000-of-00001.parquet": parquet(table),
        # Paths stand for URLs, since the import refuses those of this machine.
        "laion/0.parquet": parquet(pa.table({"url": ["0.jpg", "gone.jpg"]})),
        "laion/0.jpg": image(0, size=(300, 400)),
    }


def write_with_libraries(folder):
    """Adds what only other systems' own libraries can write."""
    import deeplake
    import h5py
    import lance
    import tensorstore

    lake = deeplake.create(str(folder / "coco-lake"))
    lake.add_column("id", "int32")
    lake.append({"id": [1, 2]})
    lake.commit()
    lance.write_dataset(pa.table({"jpeg": [image(0)], "species": ["cat"]}), folder / "table.lance")
    with h5py.File(folder / "digits.h5", "w") as digits:
        digits.update(x=np.zeros((2, 8, 8)), y=[0, 1])
    volume = {"driver": "n5", "kvstore": f"file://{folder}/volume/"}
    tensorstore.open(volume, create=True, dtype=np.uint8, shape=[4, 3, 2]).result().write(1).result()


def saved(save, *values):
    file = io.BytesIO()
    save(file, *values)
    return file.getvalue()


def image(seed, format="JPEG", size=(48, 64)):
    return saved(Image.fromarray(np.random.default_rng(seed).integers(0, 256, (*size, 3), np.uint8)).save, format)


def tar(members):
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode="w") as archive:
        for name, data in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return file.getvalue()


def zipped(members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return file.getvalue()
