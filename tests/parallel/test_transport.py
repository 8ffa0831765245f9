import sys

from ranks import run

SCRIPT = """
from parge.parallel.transport import Post

post = Post()
for _ in range(5000):
    post.send(0, "word")
    assert post.receive(1).message == "word"
    assert post.receive(1e-6) is None
"""


def test_the_shortest_wait_for_a_message_ends():
    assert run(sys.executable, "-c", SCRIPT).status == 0
