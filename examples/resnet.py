"""Classify a photograph with a pretrained ResNet-18.

    pip install huggingface_hub safetensors pillow scikit-learn
    python examples/resnet.py [PHOTO] [--weights FOLDER] [--labels FILE]

The weights come from the model hub, or from a folder that holds their model.safetensors. The
default photograph ships with scikit-learn.
"""

import argparse
from pathlib import Path

import numpy as np

import cgpuarray as cg
from cgpuarray import nn

MODEL = "timm/resnet18.a1_in1k"
MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
SIDE, RESIZED = 224, 235


def resnet18(x, weights):
    """Compute the logits of images (N, 3, H, W), with weights that have timm's names."""

    def layer(x, conv, norm, stride=1):
        w = weights[f"{conv}.weight"]
        parts = ("running_mean", "running_var", "weight", "bias")
        x = nn.conv(x, w, stride=stride, padding=w.shape[-1] // 2)
        return nn.batch_norm(x, *(weights[f"{norm}.{part}"] for part in parts))

    x = nn.max_pool(nn.relu(layer(x, "conv1", "bn1", 2)), 3, stride=2, padding=1)
    for block in (f"layer{stage}.{place}" for stage in (1, 2, 3, 4) for place in (0, 1)):
        stride = 2 if f"{block}.downsample.0.weight" in weights else 1
        y = nn.relu(layer(x, f"{block}.conv1", f"{block}.bn1", stride))
        if stride == 2:
            x = layer(x, f"{block}.downsample.0", f"{block}.downsample.1", stride)
        x = nn.relu(layer(y, f"{block}.conv2", f"{block}.bn2") + x)  # One kernel after the conv.
    return x.mean((2, 3)) @ weights["fc.weight"].T + weights["fc.bias"]


def load_weights(folder=None):
    """Read the weights, on the host, from a folder or else from the model hub."""
    from safetensors.numpy import load_file

    if folder is not None:
        return load_file(Path(folder) / "model.safetensors")
    from huggingface_hub import hf_hub_download

    return load_file(hf_hub_download(MODEL, "model.safetensors"))


def load_photo(path=None):
    """Resize, crop and normalize a photograph, into a batch of one on the host."""
    from PIL import Image

    if path is None:
        from sklearn.datasets import load_sample_image

        image = Image.fromarray(load_sample_image("china.jpg"))
    else:
        image = Image.open(path).convert("RGB")
    width, height = (n * RESIZED // min(image.size) for n in image.size)
    pixels = np.asarray(image.resize((width, height), Image.Resampling.BICUBIC))
    top, left = (height - SIDE) // 2, (width - SIDE) // 2
    pixels = (pixels[top : top + SIDE, left : left + SIDE] / 255 - MEAN) / STD
    return pixels.astype("float32").transpose(2, 0, 1)[None]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("photo", nargs="?", type=Path)
    parser.add_argument("--weights", type=Path, metavar="FOLDER", help=f"a copy of {MODEL}")
    parser.add_argument("--labels", type=Path, metavar="FILE", help="ImageNet's names, one a line")
    arguments = parser.parse_args()
    try:
        names = arguments.labels.read_text().splitlines() if arguments.labels else [""] * 1000
        photo, stored = load_photo(arguments.photo), load_weights(arguments.weights)
    except (ImportError, OSError) as error:
        parser.error(str(error))
    if len(names) != 1000:
        parser.error(f"{arguments.labels} has {len(names)} lines, but there are 1000 classes")

    weights = {name: cg.asarray(value) for name, value in stored.items()}
    chances = nn.softmax(resnet18(cg.asarray(photo), weights))[0]
    for index in cg.argsort(-chances)[:5].tolist():
        print(f"{float(chances[index]):6.1%}  ImageNet class {index} {names[index]}".rstrip())


if __name__ == "__main__":
    main()
