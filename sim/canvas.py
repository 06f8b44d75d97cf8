"""What a game's `draw(state, canvas)` and a bot's `explain(view, memory, constants, action, canvas)` draw on.

Both are plain Python and are called only in replays. A point is `(x, y)` with y down; or `(x, y, z)` with y
up, which makes the scene one that can be turned. The viewer fits the scene to its window, so any unit will
do. A colour is a seat's number, a CSS colour, or one that follows the theme: "ink", "faint", "wall", "floor".
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from types import SimpleNamespace
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from sim.records import Record

Point: TypeAlias = Sequence[float]
Colour: TypeAlias = int | str

SPECTATOR = -1  # in place of a seat: whoever sees everything


class Pen(NamedTuple):
    """What holds for all the shapes of a `with` block."""

    seat: int = SPECTATOR  # whose bot draws them; the game's own shapes are nobody's
    layer: str = ""
    only_for: int = SPECTATOR
    hidden_from: tuple[int, ...] = ()
    frames: int = 1


class Look(NamedTuple):
    """All of a shape but its numbers and its text."""

    kind: str
    colour: Colour | tuple[Colour | None, ...]
    width: float  # of a line, in pixels; 0 fills the shape
    opacity: float
    pen: Pen


Shape: TypeAlias = tuple[tuple, list[float], str | None]  # a Look's fields, the numbers, the text


class Canvas:
    """One frame's drawing. `before` is the state a turn ago and `actions` what led here; at first, None.

    `names` says what to call each seat, and `memory` is for whatever `draw` wants to keep between frames.
    """

    def __init__(self, observe: Callable[[int], Record] | None = None, names: Sequence[str] = ()) -> None:
        self.names = names
        self.memory = SimpleNamespace()
        self.before: Record = None
        self.actions: Any = None
        self.shapes: list[Shape] = []
        self.backdrop: list[Shape] = []
        self.events: list[tuple[str, Colour]] = []
        self.layers: dict[tuple[int, str], bool] = {}  # by the pen's seat, and name
        self.bearings: dict[int, Callable[..., Point]] = {}
        self.speed, self.unit, self.precision, self.solid = 4.0, "turn", 0.001, False
        self._observe, self._pen = observe, Pen()
        self._to_scene: Callable[..., Point] | None = None
        self._drawn_once: set[Any] = set()

    def rect(
        self, corner: Point, size: Point, colour: Colour = "ink", width: float = 0, opacity: float = 1
    ) -> None:
        """A flat scene's rectangle. With a `width` in pixels, this and the other shapes are outlines."""
        (x, y), (across, down) = corner, size
        self.polygon([(x, y), (x + across, y), (x + across, y + down), (x, y + down)], colour, width, opacity)

    def polygon(
        self, points: Iterable[Point], colour: Colour = "ink", width: float = 0, opacity: float = 1
    ) -> None:
        self._add("polygon", colour, width, opacity, points)

    def line(
        self, points: Iterable[Point], colour: Colour = "ink", width: float = 2, opacity: float = 1
    ) -> None:
        self._add("line", colour, width, opacity, points)

    def arrow(
        self, points: Iterable[Point], colour: Colour = "ink", width: float = 2, opacity: float = 1
    ) -> None:
        self._add("arrow", colour, width, opacity, points)

    def circle(
        self, centre: Point, radius: float, colour: Colour = "ink", width: float = 0, opacity: float = 1
    ) -> None:
        """In three dimensions it lies level."""
        self._add("circle", colour, width, opacity, (centre,), (radius,))

    def sphere(self, centre: Point, radius: float, colour: Colour = "ink", opacity: float = 1) -> None:
        self._add("sphere", colour, 0, opacity, (centre,), (radius,))

    def text(self, centre: Point, text: object, size: float = 0.5, colour: Colour = "ink") -> None:
        """`size` is the letters' height in the scene's units."""
        self._add("text", colour, 0, 1, (centre,), (size,), str(text))

    def grid(self, cells: Any, colours: Sequence[Colour | None], gap: float = 0, opacity: float = 1) -> None:
        """Unit squares: that centred on `(x, y)` has `colours[cells[y][x]]`, or with None is left clear."""
        cells = np.asarray(cells, np.int64)
        numbers = [cells.shape[1], gap, *cells.ravel().tolist()]
        self._add("grid", tuple(colours), 0, opacity, [(0, 0), (1, 0), (0, 1)], numbers)

    def note(self, text: object, colour: Colour = "ink") -> None:
        """A line beside the picture, for this frame."""
        self._add("note", colour, 0, 1, (), (), str(text))

    def event(self, text: object, colour: Colour = "ink") -> None:
        """A mark on the time line, such as a goal."""
        self.events.append((str(text), colour))

    def once(self, draw: Callable[..., None], *arguments: Any) -> None:
        """Calls `draw(*arguments, canvas)` the first time only, and keeps that under every frame."""
        if (key := (getattr(draw, "__code__", draw), self._pen)) not in self._drawn_once:
            self._drawn_once.add(key)
            shapes, self.shapes = self.shapes, self.backdrop
            try:
                draw(*arguments, self)
            finally:
                self.shapes = shapes

    @contextmanager
    def piece(self, name: object, *path: Point) -> Iterator[None]:
        """Shapes around `(0, 0)` that stand, above the rest, at the path's end, and glide there along it."""
        self._add("piece", str(name), 0, 1, path)
        try:
            yield
        finally:
            self._add("end", "", 0, 1, ())

    def layer(self, name: str, on: bool = True) -> AbstractContextManager[None]:
        """Shapes that the viewer can switch on and off."""
        self.layers.setdefault((self._pen.seat, str(name)), bool(on))
        return self._using(layer=str(name))

    def only_for(self, seat: int) -> AbstractContextManager[None]:
        """Shapes, such as fog, that are shown only when the viewer looks through this seat's eyes."""
        return self._using(only_for=int(seat))

    def hidden_from(self, *seats: int) -> AbstractContextManager[None]:
        """Shapes that are left out when the viewer looks through the eyes of one of these seats."""
        return self._using(hidden_from=(*self._pen.hidden_from, *map(int, seats)))

    def lasting(self, frames: int) -> AbstractContextManager[None]:
        """Shapes that stay for some frames, fading."""
        return self._using(frames=int(frames))

    def view(self, seat: int) -> Record:
        """What the game's `observe` shows the seat now."""
        if self._observe is None:
            raise ValueError("only a replay's canvas has the seats' views")
        return self._observe(seat)

    def pace(self, speed: float, unit: str = "turn", precision: float = 0.001) -> None:
        """Frames a second at normal speed, the word for one, and the least distance worth keeping."""
        if not (speed > 0 and precision > 0):
            raise ValueError("speed and precision must be above zero")
        self.speed, self.unit, self.precision = float(speed), str(unit), float(precision)

    def bearing(self, seat: int, to_scene: Callable[..., Point]) -> None:
        """For a seat whose view is turned or mirrored: `to_scene(*point)` places the points of its bot."""
        self.bearings[seat] = to_scene

    @contextmanager
    def lent_to(self, seat: int) -> Iterator[list[Shape]]:
        """The canvas as a bot gets it. The list that is yielded collects what it draws."""
        shapes, self.shapes, self._to_scene = self.shapes, [], self.bearings.get(seat)
        try:
            with self._using(seat=seat):
                yield self.shapes
        finally:
            self.shapes, self._to_scene = shapes, None

    @contextmanager
    def _using(self, **changes: Any) -> Iterator[None]:
        pen, self._pen = self._pen, self._pen._replace(**changes)
        try:
            yield
        finally:
            self._pen = pen

    def _add(
        self,
        kind: str,
        colour: Any,
        width: float,
        opacity: float,
        points: Iterable[Point],
        more: Sequence[float] = (),
        text: str | None = None,
    ) -> None:
        numbers: list[float] = []
        for point in points:
            point = self._to_scene(*point) if self._to_scene else point
            if len(point) == 3:
                self.solid = True
                numbers += float(point[0]), float(point[1]), float(point[2])
            else:
                x, y = point
                numbers += float(x), float(y), 0.0
        numbers += map(float, more)
        self.shapes.append(((kind, colour, width, opacity, self._pen), numbers, text))
