"""`Farm`: each of its methods is a function in a neighbouring module, which takes the farm first."""

from farm.api.bots import add, diff, export, games, new_bot, retire, show, versions
from farm.api.calls import around_every_call
from farm.api.compare import ablate, compare
from farm.api.league import league
from farm.api.machine import down, up
from farm.api.matches import play
from farm.api.own_game import check, new_game
from farm.api.pages import report, serve
from farm.api.pools import pools
from farm.api.replays import matches, replay
from farm.api.results import results, write_results
from farm.api.runs import backup, resume, run, runs, stop
from farm.api.sweep import sweep
from farm.api.tidying import delete_run, delete_version, rename
from farm.api.tournament import ratings, tournament
from farm.api.tune import climb, tune
from farm.api.waiting import wait
from farm.histories.importing import import_
from farm.output.result import Result
from farm.pages import Notebook
from farm.runner.workspace import Workspace

Result.notebook = Notebook()


@around_every_call
class Farm(Workspace):
    """A working directory with its `farm.toml`, and a database.

    >>> with Farm() as farm:
    ...     print(farm.tournament("pacman", "routes", "greedy", games=200))
    """

    tournament = tournament
    compare = compare
    sweep = sweep
    tune = tune
    climb = climb
    ablate = ablate
    league = league
    play = play

    games = games
    versions = versions
    add = add
    show = show
    diff = diff
    export = export
    rename = rename
    retire = retire
    delete_version = delete_version
    new_bot = new_bot
    new_game = new_game
    check = check

    runs = runs
    run = run
    resume = resume
    stop = stop
    wait = wait
    delete_run = delete_run
    backup = backup

    ratings = ratings
    pools = pools
    matches = matches
    results = results
    write_results = write_results
    import_ = import_
    replay = replay
    report = report
    serve = serve

    up = up
    down = down
