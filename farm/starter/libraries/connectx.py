"""Wins if it can, blocks if it must, and otherwise likes long lines and the centre."""

import random

CENTRE = 0.5  # farm 0:4 What a step towards the centre is worth
BLOCK = 0.5  # farm 0:2 What the rival's line is worth, against one's own


def longest_line(board, row, column, mark, config):
    longest = 0
    for down, across in ((0, 1), (1, 0), (1, 1), (1, -1)):
        length = 1
        for sign in (1, -1):
            y, x = row + sign * down, column + sign * across
            while 0 <= y < config.rows and 0 <= x < config.columns and board[y * config.columns + x] == mark:
                length, y, x = length + 1, y + sign * down, x + sign * across
        longest = max(longest, length)
    return longest


def agent(obs, config):
    def worth(column):
        row = max(y for y in range(config.rows) if not obs.board[y * config.columns + column])
        mine = longest_line(obs.board, row, column, obs.mark, config)
        theirs = longest_line(obs.board, row, column, 3 - obs.mark, config)
        liking = mine + BLOCK * theirs - CENTRE * abs(column - config.columns // 2) + 2 * random.random()
        return mine >= config.inarow, theirs >= config.inarow, liking

    return max((column for column in range(config.columns) if not obs.board[column]), key=worth)
