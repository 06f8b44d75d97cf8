"""Heads for the nearest food, keeping clear of bodies and of other geese's heads."""

import random

FEAR = 3.0  # farm 0:20 Steps that it will go round to avoid a cell beside another head
STEPS = {"NORTH": (-1, 0), "SOUTH": (1, 0), "EAST": (0, 1), "WEST": (0, -1)}

came_from = None  # globals are fresh for each match


def agent(obs, config):
    global came_from
    rows, columns = config.rows, config.columns

    def after(cell, step):
        return (cell // columns + STEPS[step][0]) % rows * columns + (cell + STEPS[step][1]) % columns

    def distance(one, other):
        down, across = abs(one // columns - other // columns), abs(one % columns - other % columns)
        return min(down, rows - down) + min(across, columns - across)

    head = obs.geese[obs.index][0]
    blocked = {cell for goose in obs.geese for cell in goose} | {came_from}
    risky = {after(goose[0], step) for goose in obs.geese if goose and goose[0] != head for step in STEPS}

    def cost(step):
        cell = after(head, step)
        way = min((distance(cell, food) for food in obs.food), default=0)
        return cell in blocked, way + FEAR * (cell in risky) + random.random()

    step = min(STEPS, key=cost)
    came_from = head
    return step
