"""Gold rush: two miners race over a field of gold, both stepping at once. Whoever has more at the end wins."""

import random

from sim import Constant

SEATS, SIZE = 2, 12
OPTIONS = {"piles": Constant(30, 1, 100), "turns": Constant(30, 1, 1000)}
STEPS = {"N": (0, -1), "E": (1, 0), "S": (0, 1), "W": (-1, 0)}


class Game:
    def __init__(self, options, seed):
        cells = random.sample(range(SIZE * SIZE), options.piles)  # the farm has seeded `random`
        self.piles = {divmod(cell, SIZE): random.randint(1, 9) for cell in cells}
        self.miners, self.gold, self.turns_left = [(0, 0), (SIZE - 1, SIZE - 1)], [0, 0], options.turns

    def movers(self):  # for turns taken in order, give one seat
        return [0, 1] if self.turns_left else []

    def view(self, seat):  # the bot gets a copy
        piles = [(x, y, gold) for (x, y), gold in self.piles.items()]
        return {"me": self.miners[seat], "rival": self.miners[1 - seat], "piles": piles}

    def legal(self, seat, action):
        return action in STEPS

    def step(self, actions):
        for seat, action in actions.items():
            (x, y), (dx, dy) = self.miners[seat], STEPS[action]
            self.miners[seat] = min(max(x + dx, 0), SIZE - 1), min(max(y + dy, 0), SIZE - 1)
        for seat, cell in enumerate(self.miners):  # miners on one pile share it
            self.gold[seat] += self.piles.get(cell, 0) / self.miners.count(cell)
        for cell in self.miners:
            self.piles.pop(cell, None)
        self.turns_left -= 1

    def score(self, seat):
        return self.gold[seat]

    def draw(self, canvas):  # for `farm replay`
        canvas.grid([[0] * SIZE] * SIZE, ["floor"], gap=0.06)
        for cell, gold in self.piles.items():
            canvas.circle(cell, 0.15 + 0.03 * gold, "goldenrod")
        for seat, cell in enumerate(self.miners):
            canvas.circle(cell, 0.4 - 0.08 * seat, seat)
