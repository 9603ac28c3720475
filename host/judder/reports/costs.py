"""What a model asks of a board, counted from the model itself. Nothing here is a timing."""

from judder.errors import JudderError
from judder.model import Model
from judder.reports.blocks import Table
from judder_export.arrays import Gaussian, Network
from judder_export.image import IMAGE_MAX

SAMPLE_BYTES = 2  # the board keeps the sensor's 16-bit counts


def image_size(model: Model) -> int | str:
    """Bytes, or why no board can run the model."""
    try:
        return len(model.image())
    except JudderError as error:
        return str(error)


def multiply_adds(model: Model) -> int:
    """For the detector to score one set of deviations."""
    detector, features = model.arrays.detector, model.arrays.mean.shape[1]
    if isinstance(detector, Gaussian):
        return int(features * (features + 1) // 2 + features)  # a triangular matrix, then a sum of squares
    if isinstance(detector, Network):
        return int(sum(weights.size for weights, _ in detector.layers) + features)
    return int(features)  # one straight piece of each curve


def cost_table(model: Model) -> Table:
    arrays, size = model.arrays, image_size(model)
    axes, (modes, features) = len(arrays.axes), arrays.mean.shape
    room = f"{size / IMAGE_MAX:.1%} of the {IMAGE_MAX:,} that a board holds" if isinstance(size, int) else size
    rows = [
        ["Model image", f"{size:,} bytes" if isinstance(size, int) else "none", room],
        [
            "Samples in RAM",
            f"{axes * model.window * SAMPLE_BYTES:,} bytes",
            f"{axes} x {model.window} counts of 16 bits, in a buffer of fixed size",
        ],
        ["A verdict every", f"{model.window / arrays.rate:.3g} s", f"{model.window} samples at {arrays.rate:.5g} Hz"],
        ["MADs for each window", f"{axes}", f"of {model.window} samples each"],
    ]
    if spectrum := arrays.spectrum:
        rows.append(["FFTs for each window", f"{axes * spectrum.frames}", f"real, of {spectrum.size} points each"])
    if modes > 1:
        rows.append(["Terms to find the mode", f"{modes * features:,}", f"{features} features x {modes} modes"])
    scored = "for the window and for the evidence, and again for a mode that nearly ties"
    rows.append(["Multiply-adds for a score", f"{multiply_adds(model):,}", f"the detector runs {scored}"])
    return Table(["what", "amount", "from"], rows, words=(0, 2))
