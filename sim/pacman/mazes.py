"""The official maze for a seed. Every draw is made in the referee's order, from the referee's generator."""

import numpy as np

from sim import jit
from sim.pacman.terms import DIRECTIONS, MAX_CELLS, MAX_HEIGHT, MAX_WIDTH, NOWHERE, STEP_X, STEP_Y
from sim.records import Record, record

# java.util.Random
MULTIPLIER, INCREMENT, STATE_MASK = np.uint64(0x5DEECE66D), np.uint64(11), np.uint64(2**48 - 1)

# Corridors are the outlines of these pieces, packed on a lattice. Each is a column of this picture.
PICTURE = """
    ##. #.. .#. ##. ##. #.. .#. ### .#. .#. #.. ..# ### ### #.. ##. .#. ##.
    ##. ##. ##. #.. .#. ##. ##. .#. ### ### ### ### #.. ..# #.. .#. .#. #..
    ... ... ... ... ... #.. .#. ... ... .#. ... ... ... ... ##. .#. ##. #..
"""
SIDE = 3
PIECES = tuple(  # bit `SIDE * dy + dx` is set where the piece lies
    sum(1 << bit for bit, mark in enumerate("".join(rows)) if mark == "#")
    for rows in zip(*(line.split() for line in PICTURE.strip().splitlines()), strict=True)
)

WALL, FLOOR, FIRST_REGION = 0, 1, 2

WORKSHOP = record(
    random=np.uint64,
    deck=(np.int16, MAX_CELLS),  # what `shuffle` shuffles
    lattice=(np.int16, (MAX_HEIGHT, MAX_HEIGHT)),  # which placed piece covers a position, counted from 1
    squares=(np.int16, (MAX_HEIGHT, MAX_WIDTH)),  # WALL, FLOOR, or the number of a connected region
    queue=(record(x=np.int16, y=np.int16), MAX_CELLS),
)


@jit
def draw(shop: Record, count: int) -> int:
    """Java's `nextInt(count)`."""
    while True:
        shop.random = (shop.random * MULTIPLIER + INCREMENT) & STATE_MASK
        bits = int(np.int64(shop.random >> np.uint64(17)))
        if count & (count - 1) == 0:
            return count * bits >> 31
        if bits - bits % count + count <= 2**31:
            return bits % count


@jit
def shuffle(shop: Record, count: int) -> None:
    for last in range(count - 1, 0, -1):
        other = draw(shop, last + 1)
        shop.deck[last], shop.deck[other] = shop.deck[other], shop.deck[last]


@jit
def second_fitting_piece(shop: Record, i: int, j: int) -> int:
    covered = 0
    for bit in range(SIDE * SIDE):
        covered |= (shop.lattice[j + bit // SIDE, i + bit % SIDE] != 0) << bit
    fitting = 0
    for index in range(len(PIECES)):
        fitting += shop.deck[index] & covered == 0
        if fitting == 2:
            return shop.deck[index]
    return 0


@jit
def tile(shop: Record, columns: int, rows: int) -> None:
    for index in range(len(PIECES)):
        shop.deck[index] = PIECES[index]
    for position in range(rows * columns):
        j, i = position // columns, position % columns
        if shop.lattice[j, i] == 0:
            shuffle(shop, len(PIECES))
            piece = second_fitting_piece(shop, i, j)
            for bit in range(SIDE * SIDE):
                if piece >> bit & 1:
                    shop.lattice[j + bit // SIDE, i + bit % SIDE] = position + 1


@jit
def carve(shop: Record, maze: Record, i: int, j: int) -> None:
    """Opens the sides of a lattice position that lie on its piece's outline, and their mirror images."""
    for direction in range(DIRECTIONS):
        dx, dy = STEP_X[direction], STEP_Y[direction]
        if shop.lattice[j + dy, i + dx] != shop.lattice[j, i]:
            for along in range(-1, 2):
                x, y = 2 * i + dx + along * dy, 2 * j + dy + along * dx
                if x <= maze.width // 2 and y < maze.height - 1:
                    shop.squares[y, x] = shop.squares[y, maze.width - 1 - x] = FLOOR


@jit
def flood(shop: Record, maze: Record, x: int, y: int, region: int) -> int:
    """Numbers the region around a square, and returns its size. The outermost inner columns touch."""
    shop.squares[y, x], shop.queue[0].x, shop.queue[0].y = region, x, y
    done, size = 0, 1
    while done < size:
        for direction in range(DIRECTIONS):
            x, y = shop.queue[done].x + STEP_X[direction], shop.queue[done].y + STEP_Y[direction]
            x = maze.width - 2 if x == 0 else 1 if x == maze.width - 1 else x
            if shop.squares[y, x] == FLOOR:
                shop.squares[y, x], shop.queue[size].x, shop.queue[size].y = region, x, y
                size += 1
        done += 1
    return size


@jit
def largest_region(shop: Record, maze: Record) -> int:
    largest = largest_size = 0
    for y in range(maze.height):
        for x in range(maze.width):
            if shop.squares[y, x] == FLOOR:
                region = FIRST_REGION + y * maze.width + x
                size = flood(shop, maze, x, y, region)
                if size > largest_size:
                    largest, largest_size = region, size
    return largest


@jit
def number_cells(shop: Record, maze: Record, region: int) -> None:
    """Keeps one region, with a tunnel wherever a corridor runs straight into the side."""
    for y in range(maze.height):
        if shop.squares[y, 1] == region and shop.squares[y - 1, 1] == WALL == shop.squares[y + 1, 1]:
            shop.squares[y, 0] = shop.squares[y, maze.width - 1] = region
        for x in range(maze.width):
            maze.cell_at[y, x] = NOWHERE
            if shop.squares[y, x] == region:
                maze.cell_at[y, x], maze.x[maze.cells], maze.y[maze.cells] = maze.cells, x, y
                maze.cells += 1
    for cell in range(maze.cells):
        for direction in range(DIRECTIONS):
            x, y = (maze.x[cell] + STEP_X[direction]) % maze.width, maze.y[cell] + STEP_Y[direction]
            maze.neighbours[cell, direction] = maze.cell_at[y, x]


@jit
def build_maze(shop: Record, maze: Record, seed: int) -> None:
    """Fills a zeroed MAZE, and leaves the generator ready for placing the pacs."""
    shop.random = (np.uint64(seed) ^ MULTIPLIER) & STATE_MASK
    sizes = np.int64(6)
    inner_width = (28 + draw(shop, sizes)) | 1
    inner_height = 10 + draw(shop, sizes)
    maze.width, maze.height = inner_width + 2, inner_height + 2
    columns, rows = (inner_width // 2 + 1) // 2 + 1, inner_height // 2 + 1
    tile(shop, columns, rows)
    for j in range(1, rows):
        for i in range(1, columns):
            if shop.lattice[j, i]:
                carve(shop, maze, i, j)
    number_cells(shop, maze, largest_region(shop, maze))
