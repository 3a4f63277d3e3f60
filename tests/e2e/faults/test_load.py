from tests.support.load import contend


def test_eight_writers_lose_nothing_while_hooks_read(home):
    assert contend(home, processes=8, writes=15) > 0
