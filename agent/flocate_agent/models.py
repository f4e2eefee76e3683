"""The model files in HOME/device/models: the device's own, and each site's latest release."""

from pathlib import Path

from flocate_agent.home import OWN_FRAME

# At a scan every few seconds any runtime is fast enough, and NumPy's starts soonest and is the
# lightest, so another one is used only when it is asked for.
SUFFIXES = {
    "auto": ".npz",
    "numpy": ".npz",
    "litert": ".tflite",
    "tflite": ".tflite",
    "onnx": ".onnx",
}


def model_path(folder: Path, frame: str = OWN_FRAME, suffix: str = ".npz") -> Path:
    return folder / "models" / f"{frame}{suffix}"


def model_in_use(folder: Path, frame: str) -> Path | None:
    """The site's release, or, until there is one, the model that the device trained by itself."""
    own = model_path(folder)
    return next(own.parent.glob(f"{frame}.*"), own if own.exists() else None)
