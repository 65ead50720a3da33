import random

from tests.support.hang_ups import hang_up_on_a_fresh_server


def test_hang_ups_during_first_uses_leave_the_server_answering():
    assert hang_up_on_a_fresh_server(random.Random(0)) > 0
