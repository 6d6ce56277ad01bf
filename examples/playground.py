"""Click points in, and watch the models answer: python -m examples.playground

The idea is that of svm-toy, in Chang and Lin's LIBSVM. Things to try:

- Slide eta down. The margin widens, and points on it turn into outliers.
- Right-click an unmarked point, to remove it. The quadratic kernel does not change, but
  SQSSVM does, because G sums over every point.
- Clear the points, lay the two classes along the strokes of an X, and choose GEPSVM.

A notebook's inline picture takes no clicks. Install ipympl, and run `%matplotlib widget` and then
`%run -m examples.playground`.
"""

import textwrap
import warnings
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.backend_bases import MouseButton
from matplotlib.widgets import Button, RadioButtons, Slider

from examples.drawing import COLOURS, draw_cases, draw_curve, draw_points, shade_sides, show
from sqssvm import NotConvergedError, QuadraticSurface
from svm_baselines import GEPSVM, KernelSVM
from svm_classifiers import SQSSVM

MODELS = {
    "SQSSVM": lambda eta: SQSSVM(eta=eta),
    "linear SVM": lambda eta: KernelSVM(kernel="linear", eta=eta, solver="interior-point"),
    "quadratic kernel": lambda eta: KernelSVM(kernel="quadratic", eta=eta, solver="interior-point"),
    "Gaussian kernel": lambda eta: KernelSVM(kernel="gaussian", eta=eta, solver="interior-point"),
    "GEPSVM": lambda eta: GEPSVM(delta=1 / eta),  # it has no eta; a small delta trusts the data
}
CLICKS = {"adds class +1": 1, "adds class -1": -1, "removes a point": None}
EDGE = 3.0  # the axes run from -EDGE to EDGE
REACH = 0.2  # a click removes the nearest point within this distance
COLUMNS = 108  # the characters that fit across the window

# ---- A fitted model, as a picture and in words ---------------------------------------------------


def draw_model(ax: Any, model: Any, X: np.ndarray) -> None:
    shade_sides(ax, model.decision_function)
    draw_curve(ax, model.decision_function, 0, "boundary")
    if isinstance(model, GEPSVM):  # it has a plane for each class, and no margin
        for label, plane in planes(model).items():
            draw_curve(ax, plane.value, 0, f"plane of {label:+}", COLOURS[label], "--")
        return
    for label in (1, -1):
        draw_curve(ax, model.decision_function, label, f"g = {label:+}", COLOURS[label], "--")
    draw_cases(ax, X[np.setdiff1d(model.support_, model.outliers_)], X[model.outliers_])


def quadric(W: np.ndarray, b: np.ndarray, c: float) -> QuadraticSurface:
    """Given a spread, a surface leaves terms that are only rounding out of its equation."""
    return QuadraticSurface(W, b, c).move_to([0, 0], spread=[EDGE, EDGE])


def planes(model: GEPSVM) -> dict[int, QuadraticSurface]:
    flat = np.zeros((2, 2))
    return {1: quadric(flat, model.w_[1], model.c_[1]), -1: quadric(flat, model.w_[0], model.c_[0])}


def equation(model: Any, X: np.ndarray, y: np.ndarray) -> str:
    if isinstance(model, SQSSVM):
        return str(model.surface_)
    if isinstance(model, GEPSVM):
        lines = [f"plane of {label:+}: {plane}" for label, plane in planes(model).items()]
        return "\n".join([*lines, f"The slides' c is 1/η = {model.delta:.3g}."])
    if model.kernel == "linear":
        return str(quadric(np.zeros((2, 2)), model.w_, model.c_))
    if model.kernel == "quadratic":
        # Multiply out sum_i alpha_i y_i (a + x_i'x)^2. The a^2 drops, as sum_i alpha_i y_i = 0.
        signed = model.alpha_ * y
        return str(quadric(2 * (X.T * signed) @ X, 2 * model.a * signed @ X, model.c_))
    terms = f"{len(model.support_)} terms alpha_i*y_i*exp(-|x - x_i|^2 / {2 * model.sigma_**2:.6g})"
    return f"g(x) = {model.c_:.6g} + the sum of {terms}"


# ---- The window ----------------------------------------------------------------------------------


class Playground:
    """The points and the widgets. Every event changes one of them, and then calls `update`."""

    def __init__(self, X: np.ndarray, y: np.ndarray) -> None:
        self.X, self.y = X, y
        self.model: Any = None
        self.figure: Any = plt.figure(figsize=(9, 7))
        # Callbacks are held weakly, so in a notebook only the figure keeps this object alive.
        self.figure.playground = self  # type: ignore[attr-defined]
        place = self.figure.add_axes  # left, bottom, width and height, as shares of the figure
        self.ax = place((0.07, 0.23, 0.56, 0.72), aspect="equal", xlabel="x1", ylabel="x2")
        self.caption = self.figure.text(0.07, 0.115, "", va="top", size=9, family="monospace")

        self.models = RadioButtons(place((0.69, 0.74, 0.26, 0.19), title="Model"), list(MODELS))
        self.clicks = RadioButtons(place((0.69, 0.56, 0.26, 0.12), title="A click"), list(CLICKS))
        self.clear_button = Button(place((0.69, 0.49, 0.26, 0.05)), "Clear the points")
        track = place((0.07, 0.13, 0.56, 0.03))  # the slider holds the power of 2
        self.log_eta = Slider(track, "η", -4, 14, valinit=7, valstep=0.5, initcolor="none")

        self.models.on_clicked(self.update)
        self.log_eta.on_changed(self.update)
        self.clear_button.on_clicked(self.clear)
        self.figure.canvas.mpl_connect("button_press_event", self.click)
        self.update()

    def click(self, event: Any) -> None:
        """The left button does what the "A click" box says. The right one always removes."""
        zooming = self.figure.canvas.widgetlock.locked()  # the toolbar has taken the mouse
        if event.inaxes is not self.ax or zooming:
            return
        point, label = [event.xdata, event.ydata], CLICKS[self.clicks.value_selected]
        if label is None or event.button == MouseButton.RIGHT:
            self.remove_near(point)
        else:
            self.X, self.y = np.vstack([self.X, point]), np.append(self.y, label)
        self.update()

    def remove_near(self, point: list[float]) -> None:
        distances = np.linalg.norm(self.X - point, axis=1)
        if (distances <= REACH).any():
            nearest = distances.argmin()
            self.X, self.y = np.delete(self.X, nearest, axis=0), np.delete(self.y, nearest)

    def clear(self, _event: Any) -> None:
        self.X, self.y = self.X[:0], self.y[:0]
        self.update()

    def update(self, _event: Any = None) -> None:
        """Fit afresh, and redraw."""
        eta = 2.0**self.log_eta.val
        self.log_eta.valtext.set_text(f"{eta:.5g}")
        for artist in [*self.ax.collections, *self.ax.lines]:  # far quicker than ax.clear()
            artist.remove()
        self.ax.set(xlim=(-EDGE, EDGE), ylim=(-EDGE, EDGE))
        draw_points(self.ax, self.X, self.y, size=40)
        missing = [f"{label:+}" for label in (1, -1) if label not in self.y]
        self.model = None
        if missing:
            self.report(f"Click to add points of class {' and of class '.join(missing)}", [])
        else:
            try:
                self.fit_and_draw(self.models.value_selected, eta)
            except NotConvergedError as error:
                self.report("No fit", [f"Note: {error}"])
        self.ax.legend(loc="lower left", bbox_to_anchor=(1.09, -0.02), frameon=False)
        self.figure.canvas.draw_idle()

    def fit_and_draw(self, name: str, eta: float) -> None:
        with warnings.catch_warnings(record=True) as caught:  # to show in the window
            warnings.simplefilter("always")
            self.model = MODELS[name](eta).fit(self.X, self.y)
        draw_model(self.ax, self.model, self.X)
        right = np.sum(self.model.predict(self.X) == self.y)
        lines = equation(self.model, self.X, self.y).splitlines()
        lines += [f"Note: {warning.message}" for warning in caught]
        self.report(f"{name}: {right} of {len(self.y)} points right", lines)

    def report(self, title: str, lines: list[str]) -> None:
        self.ax.set_title(title)
        self.caption.set_text("\n".join(textwrap.fill(line, COLUMNS) for line in lines))


def first_points() -> tuple[np.ndarray, np.ndarray]:
    """Class +1 inside an ellipse and class -1 around it, with one label made wrong."""
    X = np.random.default_rng(0).uniform(-2.6, 2.6, (70, 2))
    level = X[:, 0] ** 2 - X[:, 0] * X[:, 1] + 1.5 * X[:, 1] ** 2
    clear_of_edge = abs(level - 3.5) > 0.9
    X, y = X[clear_of_edge], np.where(level[clear_of_edge] < 3.5, 1, -1)
    y[0] = -y[0]
    return X, y


if __name__ == "__main__":
    show(Playground(*first_points()).figure, "playground.png")
