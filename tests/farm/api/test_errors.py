"""A mistake is named in the words of whoever made it."""

import pytest

from farm import InputError


@pytest.mark.parametrize(
    "keyword, flag, value",
    [("games", "--games", 0), ("duration", "--for", "soon"), ("timeout", "--timeout", -1.0)],
)
def test_python_hears_of_its_argument_and_the_command_line_of_its_flag(farm, cli, keyword, flag, value):
    printed = cli("tournament", "pacman", flag, value, "--workers", 0).err
    with pytest.raises(InputError) as raised:
        farm.tournament("pacman", workers=0, **{keyword: value})
    assert flag in printed and f"`{keyword}`" not in printed
    assert f"`{keyword}`" in str(raised.value) and "--" not in str(raised.value)
